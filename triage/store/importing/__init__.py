"""Turning sources into one batch: matching records to findings, then adding or updating."""
