"""The settings of `triage.toml`, and their defaults."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Share = Annotated[float, Meta(gt=0, lt=1)]
Count = Annotated[int, Meta(ge=1)]


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class AnalysisSettings(Section):
    """What counts as noise, and how much of it the team accepts."""

    tolerance: Share = 0.5
    tolerances: dict[str, Share] = msgspec.field(
        default_factory=dict
    )  # By "tool" or "tool/rule"; the closest match wins.
    wont_fix_is_noise: bool = False
    verdicts: Literal["all", "stated"] = "all"
    aliases: dict[str, str] = msgspec.field(
        default_factory=dict
    )  # "old" or "tool/old" -> the rule's current name.


class TrainSettings(Section):
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    trees: Count | None = None  # None grows trees until the out-of-bag error settles.
    resamples: Annotated[int, Meta(ge=50)] = 500
    jobs: Count | None = None  # None uses every core. Results do not depend on it.
    features: tuple[str, ...] = ()  # Further table columns to use as features.
    select_features: bool = False
    drop_share: Share = 0.2
    min_features: Count = 2
    loss_budget: Share = 0.05  # The share of real findings that a threshold may lose.


class ReviewerSettings(Section):
    """How review-bot comments are read."""

    bots: tuple[str, ...] = ()  # Further accounts whose comments are findings.
    categories: dict[str, str] | None = None  # Topic -> pattern, in order. None: the default list.


class GitHubSettings(Section):
    repos: tuple[str, ...] = ()
    host: str = "github.com"  # Or an Enterprise Server's host name or base URL.


class Config(Section):
    analysis: AnalysisSettings = msgspec.field(default_factory=AnalysisSettings)
    train: TrainSettings = msgspec.field(default_factory=TrainSettings)
    reviewers: ReviewerSettings = msgspec.field(default_factory=ReviewerSettings)
    github: GitHubSettings = msgspec.field(default_factory=GitHubSettings)
