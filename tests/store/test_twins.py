"""Verdicts stay with their own twin, or with none."""

import random

import pytest

from tests.store.inputs import FP, key_of, result, row, sarif, stored, table
from triage.findings.alignment import align


def rescan(triage, before, labelled_line, after):
    """The lines of the findings that the later scan lists, each with its verdict."""
    triage("ingest", sarif("before.sarif", *before))
    triage("label", key_of(triage, line=labelled_line), "fp")
    triage("ingest", sarif("after.sarif", *after))
    assert triage.json("ingest", "after.sarif")["batch"] is None
    listed = stored(triage, "line", "disposition", "closed")
    assert sum(not closed for *_, closed in listed) == len(after)
    return {line for line, verdict, closed in listed if verdict == FP and not closed}


@pytest.mark.parametrize(
    ("before", "labelled", "after", "expected"),
    [
        ([10, 25, 47], 25, [40, 55, 77], {55}),  # All moved.
        ([10, 25, 47], 25, [13, 31, 90], {31}),  # Each by its own distance.
        ([10, 25, 47], 25, [24, 46], {24}),  # The first deleted.
        ([10, 25, 47], 10, [24, 46], set()),
        ([10, 25, 47], 25, [10, 32], set()),  # The first deleted, or the second.
        ([10, 25, 47], 25, [10, 25], {25}),  # The last deleted.
        ([10, 25, 47], 25, [10, 15, 30, 52], {30}),  # One inserted above.
        ([10, 25, 47], 25, [4, 13, 28, 50], {28}),
        ([10, 20, 30], 20, [19, 29], {19}),
        ([10, 20, 30], 20, [20, 30, 45], {20}),  # One deleted and one added.
        ([10, 11, 12], 11, [10, 11], set()),  # Any of the three may have gone.
        ([10, 20, 30], 10, [10, 20], set()),  # Or any of three equal blocks.
    ],
)
def test_by_lines_alone(triage, before, labelled, after, expected):
    found = rescan(triage, map(result, before), labelled, [result(line) for line in after])
    assert found == expected


def test_snippets_tell_what_lines_cannot(triage):
    before = [result(10 + i, snippet=f"md5({name})") for i, name in enumerate("abc")]
    after = [result(10 + i, snippet=f"  md5({name})") for i, name in enumerate("bc")]
    assert rescan(triage, before, 11, after) == {10}


def test_other_code_in_another_place_does_not_inherit_the_verdict(triage):
    before, after = [result(10, snippet="md5(cache_key)")], [result(90, snippet="md5(password)")]
    assert rescan(triage, before, 10, after) == set()


def test_fingerprints_tell_what_lines_cannot(triage):
    before = [result(10 + i, fingerprint=name) for i, name in enumerate("abc")]
    after = [result(10 + i, fingerprint=name) for i, name in enumerate("bc")]
    assert rescan(triage, before, 11, after) == {10}


@pytest.mark.parametrize("pattern", ["0123abcd:{}", "salted-{}", "requires login"])
def test_fingerprints_that_count_or_collide_do_not_move_a_verdict(triage, pattern):
    before = [result(line, fingerprint=pattern.format(i)) for i, line in enumerate((10, 25, 47))]
    after = [result(line, fingerprint=pattern.format(i)) for i, line in enumerate((24, 46))]
    assert rescan(triage, before, 25, after) == {24}


def test_doubt_is_reported_and_costs_nothing_where_there_is_no_verdict(triage):
    triage("ingest", sarif("a.sarif", *map(result, (10, 11, 12, 13))))
    assert triage.json("ingest", sarif("b.sarif", *map(result, (10, 11, 12))))["new"] == 0
    triage("label", key_of(triage, line=10), "fp")
    assert (
        "could not be told apart"
        in triage("ingest", sarif("c.sarif", result(10), result(11))).stderr
    )


@pytest.mark.parametrize("twins", [6, 40, 3000])
def test_alignment_follows_simulated_edits(twins):
    rng = random.Random(twins)
    right = wrong = possible = 0
    for _ in range(max(1, 600 // twins)):
        lines = [0]
        for _ in range(twins):
            lines.append(lines[-1] + rng.randint(4, 60))
        before = lines[1:]
        deleted, edited, added = rng.randrange(twins), rng.randrange(twins), rng.randint(1, 12)
        kept = [i for i in range(twins) if i != deleted]
        after = [before[i] - (i > deleted) + added * (i >= edited) for i in kept]
        pairs = align(before, after)
        right += sum(kept[j] == i for i, j in pairs)
        wrong += sum(kept[j] != i for i, j in pairs)
        possible += len(kept)
    assert right >= 0.95 * possible
    assert wrong <= 0.01 * possible


def test_half_of_very_many_twins_may_go_while_the_rest_stay_put():
    before = sorted(random.Random(0).sample(range(1, 9000), 400))
    assert align(before, before[::2]) == [(2 * i, i) for i in range(200)]


def test_files_that_left_twins_in_doubt_can_be_ingested_again(triage):
    def twins(name, *lines):
        return table(name, *(row(1, verdict, id="", line=line) for line, verdict in lines))

    first = twins("1.csv", (10, FP), (11, ""), (12, ""))
    files = (first, twins("2.csv", (10, ""), (11, "")), first)
    assert triage.json("ingest", *files)["new"] == 5
    assert triage.json("ingest", *files)["batch"] is None
