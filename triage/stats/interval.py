"""An estimate with its 95% interval."""

import math
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from triage.stats.arrays import Floats


class Interval(msgspec.Struct, frozen=True, gc=False):
    """A member that cannot be estimated is None."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, estimate: float, low: float = math.nan, high: float = math.nan) -> "Interval":
        """From numpy or Python numbers, where NaN means unknown."""
        return cls(*(float(v) if math.isfinite(v) else None for v in (estimate, low, high)))


def intervals(estimates: "Floats", lows: "Floats", highs: "Floats") -> list[Interval]:
    """Many at once, rounded so that the order in which sums were taken cannot show."""
    columns = (
        [value if math.isfinite(value) else None for value in column.round(10).tolist()]
        for column in (estimates, lows, highs)
    )
    return list(map(Interval, *columns))
