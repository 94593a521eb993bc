"""The words of synthetic findings: file names, identifiers and messages."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

NOUNS = """account address basket catalogue coupon currency customer delivery discount invoice
ledger locale order parcel payment payout price product profile quota receipt refund region
report review schedule search shipment stock supplier tax token voucher wallet warehouse""".split()
VERBS = """apply build cancel check create export fetch find format load merge parse publish
refresh render reserve resolve retry save send sync update""".split()
DETAILS = "batch cache details draft entry history items lines state status summary totals".split()
ROLES = ("", "_client", "_events", "_form", "_rules", "_service", "_store", "_view")

FILE_STEMS = tuple(noun + role for noun in NOUNS for role in ROLES)

# From the surest to the most doubtful.
CLOSINGS = (
    "This path is reachable from the new endpoint.",
    "The caller added in this diff hits it.",
    "",
    "",
    "Consider whether that is intended.",
    "This might be handled elsewhere; please verify.",
)


def draw_messages(
    templates: Sequence[str],
    template_idx: NDArray[np.int64],
    doubt: NDArray[np.float64],
    rng: np.random.Generator,
) -> "pd.Series[str]":
    """Fill each template's `{name}`, and close it the more hesitantly the greater the doubt."""
    names = [f"{verb}_{noun}_{detail}" for verb in VERBS for noun in NOUNS for detail in DETAILS]
    name_idx = rng.integers(len(names), size=len(doubt))
    steps = np.linspace(-1.4, 1.4, len(CLOSINGS) - 1)
    closing_idx = np.digitize(doubt + rng.normal(0, 0.7, len(doubt)), steps)
    rows = zip(template_idx.tolist(), name_idx.tolist(), closing_idx.tolist(), strict=True)
    return pd.Series(
        [
            f"{templates[template].format(name=names[name])} {CLOSINGS[closing]}".rstrip()
            for template, name, closing in rows
        ],
        dtype="str",
    )
