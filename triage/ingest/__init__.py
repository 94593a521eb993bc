"""Reading findings from files, folders and standard input, whatever their format."""

from triage.ingest.detect import format_names
from triage.ingest.options import ReadOptions
from triage.ingest.sources import read_sources

__all__ = ["ReadOptions", "format_names", "read_sources"]
