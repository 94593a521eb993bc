"""A snapshot as one HTML page: view models here, markup in `reports/templates`."""

from triage.report.page import render

__all__ = ["render"]
