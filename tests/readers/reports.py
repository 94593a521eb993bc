"""Small synthetic reports, and reading them through the command line."""

import json
from itertools import count
from pathlib import Path

_numbers = count(4_000_000_000)


def save(*documents, name="report.json"):
    Path(name).write_text("".join(map(json.dumps, documents)), encoding="utf-8")
    return name


def stored(triage, *documents, options=()):
    """Ingest the documents as one file, and return every finding in the store."""
    triage("ingest", save(*documents), *options)
    return triage.json("export")


def only(triage, *documents, options=()):
    (finding,) = stored(triage, *documents, options=options)
    return finding


def refusal(triage, *documents):
    return triage("ingest", save(*documents), exit_code=1).stderr


def fields(finding, *names):
    return tuple(finding.get(name) for name in names)


def verdict(finding):
    return fields(finding, "disposition", "verdict_basis")


def result(rule="R1", text="Something is off.", uri="src/a.py", line=3, **members):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    return {
        "ruleId": rule,
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    } | members


def run(*results, tool="Scanner", rules=(), **members):
    driver = {"name": tool, "rules": list(rules)}
    return {"tool": {"driver": driver}, "results": list(results)} | members


def sarif(*runs):
    return {"version": "2.1.0", "runs": list(runs)}


def alert(number=7, state="open", text="This path is unchecked.", **members):
    return {
        "number": number,
        "created_at": "2026-03-01T09:00:00Z",
        "html_url": f"https://github.example/acme/shop/security/code-scanning/{number}",
        "state": state,
        "rule": {"id": "py/path-injection", "severity": "error"},
        "tool": {"name": "CodeQL"},
        "most_recent_instance": {
            "ref": "refs/heads/main",
            "message": {"text": text},
            "location": {"path": "src/a.py", "start_line": 3},
        },
    } | members


def comment(body, login="coderabbitai[bot]", *, to=None, up=0, down=0, **members):
    number = next(_numbers)
    return {
        "id": number,
        "node_id": f"PRRC_{number}",
        "user": {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"},
        "body": body,
        "path": "src/a.py",
        "line": 3,
        "original_line": 3,
        "created_at": "2026-03-02T09:00:00Z" if to else "2026-03-01T09:00:00Z",
        "html_url": f"https://github.example/acme/shop/pull/12#discussion_r{number}",
        "pull_request_url": "https://github.example/api/v3/repos/acme/shop/pulls/12",
        "reactions": {"+1": up, "-1": down},
        **({"in_reply_to_id": to["id"]} if to else {}),
    } | members


def thread(*comments, with_ids=True, **members):
    """The GraphQL form of REST comments."""
    nodes = [
        {"body": c["body"], "author": {"login": c["user"]["login"].removesuffix("[bot]")}}
        | ({"id": c["node_id"], "url": c["html_url"]} if with_ids else {})
        for c in comments
    ]
    return {
        "id": f"PRRT_{comments[0]['id']}",
        "isResolved": False,
        "path": "src/a.py",
        "line": 3,
        "comments": {"nodes": nodes},
    } | members


def page(*threads, **members):
    pull = {"reviewThreads": {"nodes": list(threads)}} | members
    return {"data": {"repository": {"pullRequest": pull}}}
