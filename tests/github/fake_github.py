"""A GitHub Enterprise Server on the loopback interface, over synthetic repositories in memory.

It executes real GraphQL against the slice of GitHub's schema below, and can be told to misbehave.
"""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import graphql

TOKEN = "synthetic-token-0123456789"

SCHEMA = """
interface Node { id: ID! }
interface Actor { login: String! }
type User implements Actor { login: String! }
type Bot implements Actor { login: String! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
enum IssueOrderField { CREATED_AT UPDATED_AT }
enum OrderDirection { ASC DESC }
input IssueOrder { field: IssueOrderField!, direction: OrderDirection! }
type Query {
  repository(owner: String!, name: String!): Repository
  node(id: ID!): Node
  nodes(ids: [ID!]!): [Node]!
}
type Repository {
  nameWithOwner: String!
  pullRequests(first: Int, after: String, orderBy: IssueOrder): PullRequestConnection!
}
type PullRequestConnection { pageInfo: PageInfo!, nodes: [PullRequest] }
type PullRequest implements Node {
  id: ID!, number: Int!, updatedAt: String!, additions: Int!, deletions: Int!
  reviewThreads(first: Int, after: String): PullRequestReviewThreadConnection!
}
type PullRequestReviewThreadConnection { pageInfo: PageInfo!, nodes: [PullRequestReviewThread] }
type PullRequestReviewThread implements Node {
  id: ID!, isResolved: Boolean!, isOutdated: Boolean!, path: String!, line: Int, originalLine: Int
  pullRequest: PullRequest!
  comments(first: Int, last: Int, after: String): PullRequestReviewCommentConnection!
  resolutionReason: String  # new
}
type PullRequestReviewCommentConnection {
  pageInfo: PageInfo!, totalCount: Int!, nodes: [PullRequestReviewComment]
}
type PullRequestReviewComment implements Node {
  id: ID!, url: String!, body: String!, state: String!, author: Actor
  createdAt: String!, updatedAt: String!, lastEditedAt: String
  reactionGroups: [ReactionGroup!]
  fullDatabaseId: String  # new
  copilotCodeReviewSeverity: String  # new
}
type ReactionGroup { content: String!, reactors(first: Int): ReactorConnection! }
type ReactorConnection { totalCount: Int! }
"""


@cache
def schema(old):
    return graphql.build_schema(re.sub(r".*# new\n", "", SCHEMA) if old else SCHEMA)


@cache
def checked(query, old):
    document = graphql.parse(query)
    return document, graphql.validate(schema(old), document)


def connection(items, first=None, last=None, after=None, place=None):
    """One page. Cursors are places in the order, so they stay valid when items move."""
    assert 1 <= (first or last or 0) <= 100, "a connection needs `first` or `last` of 1 to 100"
    places = [place(item) if place else [index] for index, item in enumerate(items)]
    rest = sorted(zip(places, items, strict=True), key=lambda pair: pair[0])
    rest = [pair for pair in rest if after is None or pair[0] > json.loads(after)]
    page = rest[:first] if first else rest[-last:]
    end = json.dumps(page[-1][0]) if page else None
    return {
        "totalCount": len(items),
        "pageInfo": {"hasNextPage": len(rest) > len(page), "endCursor": end},
        "nodes": [item.node() for _, item in page],
    }


class Comment:
    def __init__(self, thread, author, body):
        self.thread, self.author, self.body = thread, author, body
        self.github = thread.pull.repo.github
        self.number = next(self.github.numbers)
        self.created = self.updated = self.github.tick()
        self.up = self.down = 0
        self.state = "SUBMITTED"
        self.url = f"{thread.pull.url}#discussion_r{self.number}"

    def edit(self, body):
        self.body, self.updated = body, self.github.tick()

    def node(self):
        kind = "Bot" if (self.author or "").endswith("[bot]") else "User"
        thumbs = {"THUMBS_UP": self.up, "THUMBS_DOWN": self.down, "HEART": 0}
        return {
            "id": f"PRRC_{self.number}",
            "fullDatabaseId": str(self.number),
            "url": self.url,
            "body": self.body,
            "state": self.state,
            "createdAt": self.created,
            "updatedAt": self.updated,
            "author": self.author
            and {"__typename": kind, "login": self.author.removesuffix("[bot]")},
            "reactionGroups": [
                {"content": content, "reactors": {"totalCount": total}}
                for content, total in thumbs.items()
            ],
        }


class Thread:
    """Only `reply` moves the pull request's update time; setting attributes does not."""

    def __init__(self, pull, author, body, path, line):
        self.pull, self.path, self.line = pull, path, line
        self.resolved = self.outdated = self.broken = False
        self.reason = None
        self.root = Comment(self, author, body)
        self.comments = [self.root]
        self.id = f"PRRT_{self.root.number}"

    def reply(self, body, author="dev"):
        self.comments.append(Comment(self, author, body))
        self.pull.touch()
        return self.comments[-1]

    def node(self):
        def comments(_, **paging):
            if self.broken:
                raise graphql.GraphQLError("Something went wrong while executing your query.")
            return connection(self.comments, **paging)

        return {
            "__typename": "PullRequestReviewThread",
            "id": self.id,
            "isResolved": self.resolved,
            "isOutdated": self.outdated,
            "resolutionReason": self.reason,
            "path": self.path,
            "line": None if self.outdated else self.line,
            "originalLine": self.line,
            "pullRequest": lambda _: self.pull.node(),
            "comments": comments,
        }


class Pull:
    def __init__(self, repo, additions, deletions):
        self.repo, self.additions, self.deletions = repo, additions, deletions
        self.number = len(repo.pulls) + 1
        self.id = f"PR_{repo.name}_{self.number}"
        self.url = f"https://github.example/{repo.name}/pull/{self.number}"
        self.threads = []
        self.touch()

    def touch(self):
        self.updated = self.repo.github.tick()

    def thread(self, body, author="coderabbitai[bot]", path="src/app.py", line=10):
        thread = Thread(self, author, body, path, line)
        self.threads.append(thread)
        self.repo.github.nodes[thread.id] = thread
        self.touch()
        return thread

    def delete(self, thread):
        self.threads.remove(thread)
        del self.repo.github.nodes[thread.id]

    def node(self):
        return {
            "__typename": "PullRequest",
            "id": self.id,
            "number": self.number,
            "updatedAt": self.updated,
            "additions": self.additions,
            "deletions": self.deletions,
            "reviewThreads": lambda _, **paging: connection(self.threads, **paging),
        }


class Repository:
    def __init__(self, github, name):
        self.github, self.name = github, name
        self.pulls, self.alerts = [], []
        self.alerts_refusal = None  # (status, message)

    def pull(self, additions=30, deletions=12):
        pull = Pull(self, additions, deletions)
        self.pulls.append(pull)
        self.github.nodes[pull.id] = pull
        return pull

    def alert(self, rule="py/path-injection", path="src/files.py", line=5, pull=None):
        """An alert on the default branch, or on `pull` alone, where a comment announces it."""
        number = len(self.alerts) + 1
        url = f"https://github.example/{self.name}/security/code-scanning/{number}"
        message = f"Value {number} reaches a file system call."
        self.alerts.append(
            {
                "number": number,
                "created_at": self.github.tick(),
                "html_url": url,
                "state": None if pull else "open",
                "rule": {"id": rule, "severity": "error", "description": "Unsafe path"},
                "tool": {"name": "CodeQL"},
                "most_recent_instance": {
                    "ref": f"refs/pull/{pull.number}/merge" if pull else "refs/heads/main",
                    "state": "open",
                    "message": {"text": message},
                    "location": {"path": path, "start_line": line},
                },
            }
        )
        if pull:
            body = f"## CodeQL / Unsafe path\n\n{message}\n\n[Show more details]({url})"
            pull.thread(body, "github-advanced-security[bot]", path, line)
        return self.alerts[-1]

    def dismiss(self, alert, reason):
        alert.update(state="dismissed", dismissed_reason=reason, dismissed_at=self.github.tick())

    def node(self):
        def latest_first(pull):
            return [-datetime.fromisoformat(pull.updated).timestamp(), pull.number]

        def pull_requests(_, orderBy, **paging):
            assert orderBy == {"field": "UPDATED_AT", "direction": "DESC"}
            return connection(self.pulls, **paging, place=latest_first)

        return {"nameWithOwner": self.name, "pullRequests": pull_requests}


@dataclass
class Request:
    number: int
    method: str
    path: str
    headers: dict
    query: str = ""
    variables: dict = field(default_factory=dict)

    @property
    def operation(self):
        """The GraphQL operation's name, or "alerts"."""
        return re.search(r"query (\w+)", self.query)[1] if self.query else "alerts"


@dataclass
class Response:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    cut: str | None = None  # Hang up "before" the response, or "within" its body.


def bad_gateway():
    return Response(502, "<html>Bad gateway</html>")


def graphql_limit(reset_in=0):
    reset = int(datetime.now(UTC).timestamp()) + reset_in
    error = {"type": "RATE_LIMITED", "message": "API rate limit exceeded."}
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(reset)}
    return Response(200, {"errors": [error]}, headers)


def secondary_limit(retry_after=None):
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Response(403, {"message": "You have exceeded a secondary rate limit."}, headers)


class FakeGitHub:
    """Use as a context manager, and give `url` as the host and TOKEN as the token."""

    def __init__(self):
        self.repos, self.nodes, self.requests = {}, {}, []
        self.now = datetime(2026, 3, 2, tzinfo=UTC)
        self.numbers = count(3_000_000_000)  # Real comment ids are past 2**31.
        self.old_schema = False
        self.interfere = lambda request: None  # May return a Response to send in its place.
        self._planned = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def tick(self, minutes=10):
        self.now += timedelta(minutes=minutes)
        return self.now.strftime("%Y-%m-%dT%H:%M:%SZ")

    def repository(self, name="acme/shop"):
        self.repos[name.lower()] = Repository(self, name)
        return self.repos[name.lower()]

    def plan(self, nth, action):
        """At the nth request from now, send this Response, or call this function first."""
        self._planned[len(self.requests) + nth] = action

    def pause_at(self, nth):
        """Hold the nth request from now. Returns events: it has arrived; let it go."""
        arrived, release = threading.Event(), threading.Event()

        def hold():
            arrived.set()
            release.wait(60)

        self.plan(nth, hold)
        return arrived, release

    def respond(self, request):
        action = self._planned.pop(request.number, None)
        if response := (action() if callable(action) else action) or self.interfere(request):
            return response
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Response(401, {"message": "Bad credentials"})
        if (request.method, request.path) == ("POST", "/api/graphql"):
            return Response(200, self._graphql(request))
        return self._alerts(request)

    def _graphql(self, request):
        document, errors = checked(request.query, self.old_schema)
        if errors:
            return {"errors": [{"message": error.message} for error in errors]}

        def find(table, key):
            if key not in table:
                return graphql.GraphQLError(f"Could not resolve to {key}.")
            return table[key].node()

        root = {
            "repository": lambda _, owner, name: find(self.repos, f"{owner}/{name}".lower()),
            "node": lambda _, id: find(self.nodes, id),
            "nodes": lambda _, ids: [find(self.nodes, id) for id in ids],
        }
        assert len(request.variables.get("ids", ())) <= 100
        result = graphql.execute_sync(
            schema(self.old_schema), document, root, variable_values=request.variables
        ).formatted
        for error in result.get("errors", ()):
            if error["message"].startswith("Could not resolve"):
                error["type"] = "NOT_FOUND"
        return result

    def _alerts(self, request):
        url = urlsplit(request.path)
        route = re.fullmatch(r"/api/v3/repos/(.+)/code-scanning/alerts(?:/(\d+))?", url.path)
        repo = route and self.repos.get(route[1].lower())
        if not repo or int(route[2] or 0) > len(repo.alerts):
            return Response(404, {"message": "Not Found"})
        if repo.alerts_refusal:
            return Response(repo.alerts_refusal[0], {"message": repo.alerts_refusal[1]})
        headers = {}
        if route[2]:
            body = repo.alerts[int(route[2]) - 1]
        else:
            given = dict(parse_qsl(url.query))
            page, size = int(given.get("page", 1)), int(given.get("per_page", 30))
            on_main = [a for a in repo.alerts if "pull" not in a["most_recent_instance"]["ref"]]
            on_main = on_main if given.get("direction") == "asc" else on_main[::-1]
            body = on_main[(page - 1) * size : page * size]
            if len(on_main) > page * size:
                following = urlencode(given | {"page": page + 1})
                headers["Link"] = f'<{self.url}{url.path}?{following}>; rel="next"'
        headers["ETag"] = f'"{hashlib.sha256(json.dumps(body).encode()).hexdigest()[:16]}"'
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(304, None, headers)
        return Response(200, body, headers)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github = self.server.github
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        request = Request(
            len(github.requests) + 1, self.command, self.path, dict(self.headers), **sent
        )
        github.requests.append(request)
        response = github.respond(request)
        if response.cut == "before":
            return
        is_page = isinstance(response.body, str)
        body = (
            response.body if is_page else "" if response.body is None else json.dumps(response.body)
        )
        content = body.encode()
        try:
            self.send_response(response.status)
            self.send_header("Content-Type", "text/html" if is_page else "application/json")
            self.send_header("Content-Length", str(len(content) + 100 * bool(response.cut)))
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # The client was killed.

    do_POST = do_GET

    def log_message(self, *_):
        pass
