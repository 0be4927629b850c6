"""GitHub's API for one repository, on loopback. What it says of commits, it asks git."""

import json
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

REPOSITORY = "example/agents"
TOKEN = "ghs_tokenOfTheTests"
BOT = "github-actions[bot]"
_NUMBERED = "/repositories/7"  # how GitHub names a repository in its links to further pages


@dataclass
class Pull:
    number: int
    head: str
    labels: list
    base: str = "main"
    author: str = "developer"
    source: str = REPOSITORY
    commits: list = field(default_factory=list)  # those that its merge put on the base

    @property
    def may_be_commented_on(self):
        return self.source == REPOSITORY or bool(self.commits)

    @property
    def data(self):
        return {
            "number": self.number,
            "state": "closed" if self.commits else "open",
            "merged_at": "2026-01-01T00:00:00Z" if self.commits else None,
            "user": {"login": self.author},
            "labels": [{"name": name} for name in self.labels],
            "head": {"sha": self.head, "repo": {"full_name": self.source}},
            "base": {"ref": self.base},
        }


class Reply(NamedTuple):
    status: int
    body: object = None
    headers: tuple = ()


def refusal(status, message, **headers):
    pairs = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return lambda _carry_out: Reply(status, {"message": message}, pairs)


class FakeGitHub:
    def __init__(self, description, folder):
        self._description, self._folder = description, folder
        self.prefix, self.graphql_path, self.address = "", "/graphql", None
        self.pulls, self.comments, self.issues = {}, {}, {}
        self.numbers, self._ids = count(1), count(1000)
        self.requests = []  # the id of each operation that was asked for
        self.faults = []  # each request or reply that the description does not allow
        self._mishaps = {}
        self.stopping = threading.Event()

    @property
    def writes(self):
        return [name for name in self.requests if "create" in name or "update" in name]

    def next_time(self, operation, *mishaps):
        """Each mishap answers one request, and is given a function that carries the request out."""
        self._mishaps.setdefault(operation, []).extend(mishaps)

    def add_comment(self, number, author, body):
        comment = {"id": next(self._ids), "user": author and {"login": author}, "body": body}
        self.comments.setdefault(number, []).append(comment)
        return comment

    def add_issue(self, author, **fields):
        number = next(self.numbers)
        self.issues[number] = {
            "number": number,
            "state": "open",
            "user": {"login": author},
        } | fields
        return self.issues[number]

    @contextmanager
    def serving(self):
        with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
            server.github, self.address = self, f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            yield self
            self.stopping.set()
            server.shutdown()

    def answer(self, method, target, headers, body):
        url = urlsplit(target)
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        assert headers["X-GitHub-Api-Version"] == "2022-11-28"
        if (method, url.path) == ("POST", self.graphql_path):
            assert body == {"query": "query { viewer { login } }"}
            return self._perform(
                "graphql", lambda: Reply(200, {"data": {"viewer": {"login": BOT}}})
            )
        path = url.path.replace(_NUMBERED, f"/repos/{REPOSITORY}")
        assert path.startswith(f"{self.prefix}/repos/{REPOSITORY}")
        path, query = path.removeprefix(self.prefix), dict(parse_qsl(url.query))
        operation = self._description.check_request(method, path, query, body)
        return self._perform(operation.id, lambda: self._carry_out(operation, path, query, body))

    def _perform(self, name, carry_out):
        self.requests.append(name)
        mishaps = self._mishaps.get(name)
        return mishaps.pop(0)(carry_out) if mishaps else carry_out()

    def _carry_out(self, operation, path, query, body):
        if body and len(body.get("body", "").encode()) > 65_536:  # the description has no limit
            return Reply(422, {"message": "Body is too long (maximum is 65536 characters)"})
        handle = getattr(self, "_" + operation.id.replace("/", "_").replace("-", "_"))
        values, headers = handle(**operation.arguments, **query, **body or {}), ()
        if values is None:
            return Reply(404, {"message": "Not Found"})
        if isinstance(values, list):
            page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100)
            if len(values) > page * size:
                place = self.prefix + path.replace(f"/repos/{REPOSITORY}", _NUMBERED)
                link = f"{self.address}{place}?{urlencode(query | {'page': page + 1})}"
                headers = (("Link", f'<{link}>; rel="next"'),)
            values = values[(page - 1) * size : page * size]
        status = 201 if "create" in operation.id else 200
        return Reply(status, self._description.reply(operation, status, values), headers)

    def _repos_get(self, **_):
        return {"default_branch": "main"}

    def _repos_compare_commits_with_basehead(self, basehead, **_):
        count = ["git", "rev-list", "--left-right", "--count", basehead]
        counted = subprocess.run(count, cwd=self._folder, capture_output=True, check=False)
        if counted.returncode:
            return None
        behind, ahead = map(int, counted.stdout.split())
        statuses = [["identical", "ahead"], ["behind", "diverged"]]
        return {"status": statuses[behind > 0][ahead > 0]}

    def _repos_list_pull_requests_associated_with_commit(self, commit_sha, **_):
        return [p.data for p in self.pulls.values() if commit_sha in (*p.commits, p.head)]

    def _pulls_get(self, pull_number, **_):
        return self.pulls[int(pull_number)].data

    def _issues_list_comments(self, issue_number, **_):
        return self.comments.get(int(issue_number), [])

    def _issues_create_comment(self, issue_number, body, **_):
        assert self.pulls[int(issue_number)].may_be_commented_on, "a fork's token cannot write"
        return self.add_comment(int(issue_number), BOT, body)

    def _issues_update_comment(self, comment_id, body, **_):
        (found,) = [c for cs in self.comments.values() for c in cs if c["id"] == int(comment_id)]
        found["body"] = body
        return found

    def _issues_list_for_repo(self, state, creator, **_):
        found = reversed(self.issues.values())
        return [i for i in found if i["state"] == state and i["user"]["login"] == creator]

    def _issues_create(self, title, body, **_):
        return self.add_issue(BOT, title=title, body=body)

    def _issues_update(self, issue_number, owner, repo, **fields):
        self.issues[int(issue_number)] |= fields
        return self.issues[int(issue_number)]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github = self.server.github
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            reply = github.answer(self.command, self.path, self.headers, json.loads(sent or "null"))
        except Exception as fault:
            github.faults.append(f"{self.command} {self.path}: {fault!r}")
            reply = Reply(400, {"message": repr(fault)})
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):  # the client may have stopped waiting
            self.send_response(reply.status)
            for name, value in (*reply.headers, ("Content-Length", len(content))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass
