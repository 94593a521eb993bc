"""The error that users see: a cause and a remedy, with no traceback."""


class TriageError(Exception):
    """A problem with the data or its surroundings. The message names the cause and the remedy."""
