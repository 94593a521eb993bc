"""Findings as a matrix, and the groups and places they fall in."""
