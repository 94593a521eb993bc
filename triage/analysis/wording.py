"""Numbers, days and rule names in words, the same wherever they are shown."""

from datetime import date

from triage.findings import UNCATEGORISED

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def percent(share: float) -> str:
    """Whole percentages, which never round a few to none or most to all."""
    if 0 < share <= 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.0%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def day_in_words(timestamp: str) -> str:
    day = date.fromisoformat(timestamp[:10])
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def rule_label(tool: str | None, rule: str | None) -> str:
    if tool and rule:
        return f"{tool}/{rule}"
    return rule or tool or UNCATEGORISED
