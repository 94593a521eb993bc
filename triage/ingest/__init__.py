"""Reading findings from files, folders and standard input, whatever their format."""

from triage.ingest.options import ReadOptions

__all__ = ["ReadOptions"]
