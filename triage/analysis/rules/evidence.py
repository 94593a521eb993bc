"""Prepared findings as arrays, and their division into the rules of each pooling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from triage.analysis.rules.results import Pooling, RuleName
from triage.features.codes import names_and_codes
from triage.features.groups import likely_pull_requests
from triage.findings import Basis
from triage.stats.arrays import Bools, Floats, Ints, combine, compact, totals
from triage.stats.rates import Rates, grouped_rates

MIN_LABELS = 30
MIN_GROUPS = 10
GROUP_CAP = 50


@dataclass(frozen=True)
class Rules:
    """The rules of one pooling. When pooled by tool, each tool counts as one rule."""

    names: list[RuleName]
    codes: Ints  # For each finding.

    def __len__(self) -> int:
        return len(self.names)

    def count(self, rows: Bools | slice = slice(None)) -> Ints:
        return np.bincount(self.codes[rows], minlength=len(self))

    def sum(self, values: Floats) -> Floats:
        return totals(self.codes, values, len(self))


class Evidence:
    """One element a finding. Labels are read as 0 where they are missing; see `labelled`."""

    def __init__(self, prepared: pd.DataFrame) -> None:
        self.frame = prepared
        y = prepared["y"].to_numpy()
        self.labelled: Bools = np.isfinite(y)
        self.y: Floats = np.nan_to_num(y)
        self.wont_fix: Bools = prepared["wont_fix"].to_numpy()
        self.judged: Bools = self.labelled | self.wont_fix
        self.inferred: Bools = (
            self.judged & (prepared["verdict_basis"] == Basis.INFERRED).to_numpy()
        )
        self.one_sided: Bools = self.labelled & prepared["one_sided"].to_numpy()
        self.group: Ints = prepared["group"].to_numpy()
        self._tools, self._tool = names_and_codes(prepared["tool"])
        self._rules, self._rule = names_and_codes(prepared["rule"])

    def __len__(self) -> int:
        return len(self.y)

    def rules(self, pooling: Pooling) -> Rules:
        width = len(self._rules)
        keys = self._tool * width * (pooling != "rule") + self._rule * (pooling != "tool")
        codes, distinct = compact(keys)
        names = [
            RuleName(self._tools[k // width], self._rules[k % width]) for k in distinct.tolist()
        ]
        return Rules(names, codes)

    @cached_property
    def rated(self) -> Bools:
        """Labelled, and by a tool with some verdict that could have gone either way."""
        two_sided = totals(self._tool, self.labelled & ~self.one_sided, len(self._tools)) > 0
        return self.labelled & two_sided[self._tool]

    @cached_property
    def groupings(self) -> list[Ints]:
        """The groups, and the pull requests too where they divide the findings differently."""
        prs = likely_pull_requests(self.frame)
        pr_of_group = np.zeros(self.group.max(initial=0) + 1, dtype=np.int64)
        pr_of_group[self.group] = prs
        nested = np.array_equal(pr_of_group[self.group], prs)
        same = nested and np.count_nonzero(np.bincount(self.group)) == prs.max(initial=-1) + 1
        return [self.group] if same else [self.group, prs]

    def rates(self, keys: Ints, size: int, weights: Floats, y: Floats | None = None) -> Rates:
        """The rate under each key, over the findings that have a weight."""
        rows = np.flatnonzero(weights)
        outcome = self.y if y is None else y
        groupings = [groups[rows] for groups in self.groupings]
        return grouped_rates(keys[rows], size, groupings, outcome[rows], weights[rows])

    def capped_weights(self, rules: Rules, rows: Bools) -> Floats:
        """1 for each of the rows, or less in a giant group that leaves its rule few groups."""
        weights = rows.astype(float)
        candidates = rows & (np.bincount(self.group, rows)[self.group] > GROUP_CAP)
        if not candidates.any():
            return weights
        cells = combine(rules.codes, self.group)
        sizes = np.bincount(cells, weights)[cells]
        few = rules.sum(weights) ** 2 < MIN_GROUPS * rules.sum(weights * sizes)
        giant = rows & few[rules.codes] & (sizes > GROUP_CAP)
        weights[giant] = GROUP_CAP / sizes[giant]
        return weights
