"""The command line: parse options, call the library, print."""

from triage.cli.app import main

__all__ = ["main"]
