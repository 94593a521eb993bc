"""How the library tells a user what it is doing. The command line decides how that looks."""

import logging

log = logging.getLogger("triage")


def step(description: str) -> None:
    """Announce a stage of long work: a spinner at a terminal, a plain line elsewhere."""
    log.info(description)


def warn(message: str) -> None:
    log.warning(message)
