"""The tables of rules, rule types and tools, on shared axes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from triage.analysis.actions import NOISY, has_flag
from triage.analysis.rules.results import RuleStats, RuleTable
from triage.analysis.snapshot import Example, Snapshot, by_prominence
from triage.findings import UNCATEGORISED
from triage.report import text
from triage.report.detail import Detail, detail_view
from triage.report.marks import SHARE_AXIS, Axis, Mark, extent, fitted
from triage.report.text import Anchors, Name
from triage.stats.interval import Interval

FIRST_ROWS = 60  # Shown before "show more", where there is a script to do that.
ADVICE = {
    "fix_or_disable": "Fix or disable",
    "restrict": "Restrict",
    "watch": "Watch",
    "label_more": "Label more",
    "keep": "Keep",
}
PREFIXES = {"tool_rule": "rule", "rule": "type", "tool": "tool"}


@dataclass(frozen=True)
class Room:
    """How many rules get each depth of treatment."""

    detailed: int  # With charts and examples.
    explained: int  # With drawn intervals, and advice and flags in sentences.
    listed: int  # With their numbers.
    pooled: int  # Rows in each of the tables of rule types and of tools.


@dataclass(frozen=True)
class Axes:
    """None for a column in which no rule has a number."""

    rate: Axis | None
    excess: Axis | None
    importance: Axis | None


@dataclass(frozen=True)
class Row:
    stats: RuleStats
    name: Name
    tool: str
    advice: str
    flags: list[str]
    notes: list[str]  # The flags, and anything else worth a word under the advice.
    doubt: int  # Sorting by an estimate keeps rows with more doubt below those with less.
    later: bool
    coverage: float
    volume: float  # This and `labelled` are bar lengths.
    labelled: float
    rate: Mark | None
    addressed: Mark | None
    excess: Mark | None
    importance: Mark | None
    sort_values: str
    explained: bool
    detail: Detail | None


@dataclass(frozen=True)
class Choice:
    value: str
    label: str


@dataclass(frozen=True)
class Table:
    id: str
    noun: str
    axes: Axes
    columns: int
    shows_volume: bool  # As bars, where the model's columns leave room.
    rows: list[Row]
    total: int
    detailed: int
    explained: int
    page_size: int = FIRST_ROWS


@dataclass(frozen=True)
class RuleSections:
    rules: Table
    types: Table | None  # None where pooling would merge nothing.
    tools: Table | None  # None for a single tool.
    tools_are_rules: bool  # Each tool has one rule, so the table of rules already compares them.
    tool_choices: list[Choice]
    flag_choices: list[Choice]
    advice_choices: list[Choice]
    tolerance: float
    tolerance_varies: bool
    has_bands: bool


def anchors_of(table: RuleTable, room: Room) -> Anchors:
    listed = (table.rules[index] for index in by_prominence(table.rules)[: room.listed])
    prefix = PREFIXES[table.pooling]
    return {(r.tool, r.rule): text.anchor(prefix, r.tool, r.rule) for r in listed}


def rule_sections(snapshot: Snapshot, room: Room) -> RuleSections:
    rules, types, tools = snapshot.rules, snapshot.rule_types, snapshot.tools
    axes = _axes([*rules.rules, *types.rules, *tools.rules])
    pooled = Room(room.detailed // 6, room.pooled, room.pooled, room.pooled)
    named = Counter(r.rule for r in rules.rules if r.rule != UNCATEGORISED)
    tools_are_rules = 1 < len(tools.rules) == len(rules.rules)
    main = _table(rules, "rule", axes, room, snapshot.examples)
    listed = [row.stats for row in main.rows]
    tool_names = sorted({row.tool for row in main.rows if row.tool})
    flags = sorted({kind for row in main.rows for kind in row.flags})
    advice = {rule.advice for rule in listed}
    return RuleSections(
        rules=main,
        types=_table(types, "rule type", axes, pooled) if named.total() > len(named) else None,
        tools=(
            _table(tools, "tool", axes, pooled)
            if len(tools.rules) > 1 and not tools_are_rules
            else None
        ),
        tools_are_rules=tools_are_rules,
        tool_choices=[Choice(tool, tool) for tool in tool_names],
        flag_choices=[Choice(kind, _flag_name(kind).capitalize()) for kind in flags],
        advice_choices=[Choice(kind, label) for kind, label in ADVICE.items() if kind in advice],
        tolerance=snapshot.settings.tolerance,
        tolerance_varies=any(r.tolerance != snapshot.settings.tolerance for r in listed),
        has_bands=any(row.rate and row.rate.band for row in main.rows),
    )


def rate_tone(rule: RuleStats) -> str:
    if rule.advice in NOISY:
        return "noise"
    return {"keep": "real", "watch": "plain", "label_more": "unsure"}[rule.advice]


def _axes(rules: list[RuleStats]) -> Axes:
    """Fitted to the rules with enough labels, which a few wild intervals would squash."""

    def reach(measure: str) -> list[float]:
        solid = extent(getattr(r, measure) for r in rules if not has_flag(r, "small_sample"))
        return solid or extent(getattr(r, measure) for r in rules)

    excess, importance = reach("excess"), reach("importance")
    rated = any(r.fp_rate.estimate is not None or r.addressed_share for r in rules)
    return Axes(
        rate=SHARE_AXIS if rated else None,
        excess=(
            fitted(
                [-0.22, 0.22, *(1.1 * v for v in excess)],
                text.points,
                least=0.4,
                steps=3,
                label=text.points,
            )
            if excess
            else None
        ),
        importance=(
            fitted([0, *importance], text.decimal, least=0.05, steps=2) if importance else None
        ),
    )


def _table(
    table: RuleTable, noun: str, axes: Axes, room: Room, examples: Sequence[list[Example]] = ()
) -> Table:
    anchors = anchors_of(table, room)
    prominence = {index: n for n, index in enumerate(by_prominence(table.rules)[: room.listed])}
    busiest = max((rule.findings for rule in table.rules), default=1)
    rows = []
    for position, index in enumerate(sorted(prominence)):
        rule = table.rules[index]
        detailed = prominence[index] < room.detailed
        rows.append(
            _row(
                rule,
                text.name_of(rule.tool, rule.rule, anchors),
                axes,
                busiest,
                later=position >= FIRST_ROWS,
                explained=prominence[index] < room.explained,
                detail=detail_view(rule, examples[index] if examples else []) if detailed else None,
            )
        )
    plots = sum(axis is not None for axis in (axes.rate, axes.excess, axes.importance))
    return Table(
        id=f"{PREFIXES[table.pooling]}-table",
        noun=noun,
        axes=axes,
        columns=4 + plots + (plots <= 1),
        shows_volume=plots <= 1,
        rows=rows,
        total=len(table.rules),
        detailed=min(room.detailed, len(rows)),
        explained=min(room.explained, len(rows)),
    )


def _row(
    rule: RuleStats,
    name: Name,
    axes: Axes,
    busiest: int,
    *,
    later: bool,
    explained: bool,
    detail: Detail | None,
) -> Row:
    doubt = 2 if has_flag(rule, "small_sample") else int(rule.advice == "label_more")

    def tone(noise: bool, real: bool) -> str:
        return "unsure" if doubt else "noise" if noise else "real" if real else "plain"

    def mark(axis: Axis | None, interval: Interval, tone: str, reference: float) -> Mark | None:
        return axis and axis.mark(interval, tone, reference)

    matters = (rule.importance.low or 0) > 0
    importance_tone = tone(
        matters and rule.direction == "noisier", matters and rule.direction == "more_reliable"
    )
    flags = list[str](dict.fromkeys(flag.kind for flag in rule.flags))
    estimates = (rule.fp_rate.estimate, rule.excess.estimate, rule.importance.estimate)
    return Row(
        stats=rule,
        name=name,
        tool=text.clip(rule.tool or "", text.MAX_NAME),
        advice=ADVICE[rule.advice],
        flags=flags,
        notes=[*map(_flag_name, flags), *["mostly dismissed"] * rule.mostly_wont_fix],
        doubt=doubt,
        later=later,
        coverage=rule.labelled / rule.findings,
        volume=round(100 * rule.findings / busiest, 1),
        labelled=round(100 * rule.labelled / busiest, 1),
        rate=_with_judged_range(
            mark(axes.rate, rule.fp_rate, rate_tone(rule), rule.tolerance), rule
        ),
        addressed=rule.addressed_share and SHARE_AXIS.mark(rule.addressed_share),
        excess=mark(axes.excess, rule.excess, tone(rule.worse_than_context, False), 0),
        importance=mark(axes.importance, rule.importance, importance_tone, 0),
        sort_values=",".join(
            [str(rule.findings), str(rule.labelled)]
            + ["" if value is None else f"{value:.4g}" for value in estimates]
        ),
        explained=explained,
        detail=detail,
    )


def _with_judged_range(rate: Mark | None, rule: RuleStats) -> Mark | None:
    """Advice allows for findings without a verdict. Show their reach where it tells."""

    def sides(interval: Interval) -> tuple[bool, bool]:
        return (interval.low or 0) > rule.tolerance, (interval.high or 0) < rule.tolerance

    judged = rule.judged_rate
    agrees = judged.estimate == rule.fp_rate.estimate and sides(judged) == sides(rule.fp_rate)
    if rate is None or agrees or judged.low is None or judged.high is None:
        return rate
    start = SHARE_AXIS.place(judged.low)
    return replace(rate, band=(start, round(SHARE_AXIS.place(judged.high) - start, 1)))


def _flag_name(kind: str) -> str:
    return kind.replace("_", " ")
