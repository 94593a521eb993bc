import json

import jsonschema
import pytest

from tests.readers.reports import comment, result, run, sarif, save
from triage.analysis.predictor.results import ScoredFinding
from triage.ingest import ReadOptions, read_sources
from triage.output.sarif import scored_sarif


@pytest.fixture(scope="module")
def validate(shared):
    schema = json.loads((shared / "samples/schemas/sarif-schema-2.1.0.json").read_bytes())
    return jsonschema.Draft4Validator(schema).validate


def written(path, hidden=()):
    """The file's findings as SARIF, each scored at a thousandth of its position."""
    records = []
    (source,) = read_sources([str(path)], ReadOptions(on_record=records.append))
    blank = dict.fromkeys(ScoredFinding.__struct_fields__)
    scored = [
        (
            f,
            ScoredFinding(
                **blank | {"id": f.id, "fp_probability": f.position / 1000, "reasons": ["why"]}
            ),
        )
        for f in source.findings
    ]
    originals = records if source.format == "sarif" else ()
    return json.loads(scored_sarif(scored[::-1], originals=originals, hidden=hidden))


def results(log):
    return [result for run in log["runs"] for result in run["results"]]


@pytest.mark.parametrize(
    "name",
    [
        "sarif/blackduck-nested-fingerprints.sarif",
        "sarif/flawfinder.sarif",
        "sarif/gosec-a.sarif",
        "sarif/tutorial-suppressions.sarif",
        "github-review-comments/devin.json",
        "rdjson/reviewdog-ranges.json",
        "sonarqube/server-fixture.json",
    ],
)
def test_real_reports_give_valid_sarif(shared, validate, name):
    validate(written(shared / "samples" / name, hidden=[0]))


def test_the_original_log_is_kept_and_only_gains_scores(triage):
    first = run(
        result("A", properties={"own": 1}), result("B", kind="pass"), columnKind="utf16CodeUnits"
    )
    logs = [sarif(first), sarif(run(result("C"), tool="Other"))]

    log = written(save(*logs))

    first["results"][0]["properties"] |= {"fp_probability": 0.001, "fp_reasons": ["why"]}
    logs[1]["runs"][0]["results"][0]["properties"] = {
        "fp_probability": 0.003,
        "fp_reasons": ["why"],
    }
    assert log == sarif(first, *logs[1]["runs"])


def test_hidden_results_are_suppressed_and_get_no_verdict_from_it(triage):
    log = written(save(sarif(run(result("A"), result("B")))), hidden=[0])

    assert [len(result["suppressions"]) for result in results(log)] == [0, 1]
    triage("ingest", save(log))
    assert {
        (f["rule"], bool(f.get("closed")), f.get("disposition")) for f in triage.json("export")
    } == {
        ("A", False, None),
        ("B", True, None),
    }


def test_what_scanners_get_wrong_is_mended_and_not_lost(triage, validate):
    wrong = result(
        line=0,
        level="HIGH",
        cvss=9.1,
        codeFlows=None,
        fingerprints=7,
        properties={"tags": ["a", "a"]},
    )

    log = written(save(sarif(run(wrong))))

    validate(log)
    assert results(log)[0]["properties"].items() >= {"level": "HIGH", "cvss": 9.1}.items()


def test_other_input_gives_a_run_for_each_tool(triage, validate):
    comments = [
        comment("Off.", path="my docs/ü#1.md"),
        comment("Odd.", "cursor[bot]", line=None, original_line=None),
    ]

    log = written(save(comments))

    validate(log)
    assert [run["tool"]["driver"]["name"] for run in log["runs"]] == ["Cursor", "CodeRabbit"]
    assert results(log)[1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20docs/%C3%BC%231.md"},
        "region": {"startLine": 3},
    }
    assert results(log)[1]["properties"]["id"] == str(comments[0]["id"])


def test_nothing_to_score_is_still_a_valid_log(validate):
    validate(json.loads(scored_sarif([])))
