"""An estimate with its 95% interval."""

import math

import msgspec


class Interval(msgspec.Struct, frozen=True):
    """A member that cannot be estimated is None."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, estimate: float, low: float = math.nan, high: float = math.nan) -> "Interval":
        """From numpy or Python numbers, where NaN means unknown."""
        return cls(*(float(v) if math.isfinite(v) else None for v in (estimate, low, high)))
