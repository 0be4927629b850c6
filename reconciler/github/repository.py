"""The repository on GitHub: its pull requests, and the comments and issues that we keep there."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from reconciler.github.api import Api, Missing
from reconciler.github.marks import Mark, read_mark

BODY_BYTES = 65_000  # under either reading of GitHub's limit: 65,536 characters, or 256 KiB

_LAGS = (2, 5)  # seconds to wait for GitHub to link a fresh merge to its pull request
_PULL = {
    "number": int,
    "state": str,
    "head": {"sha": str},
    "base": {"ref": str},
    "labels": [{"name": str}],
}
_POST = {"body": str | None, "user": dict | None}


class Pull(NamedTuple):
    number: int
    head: str
    base: str
    is_open: bool
    labels: frozenset[str]
    is_fork: bool

    def why_not_comment(self, head: str) -> str | None:
        """Why the run for the commit `head` has to leave the comments alone, if it has."""
        if not self.is_open:
            return "The pull request is closed, so its comment stays as it was reviewed."
        if self.head != head:
            return "The pull request has a newer commit, whose run will write the comment."
        return None


class Post(NamedTuple):
    """A comment or an issue of ours."""

    path: str
    body: str
    mark: Mark


class Repository:
    def __init__(self, api: Api, name: str) -> None:
        self._api, self._name, self._path = api, name, f"/repos/{name}"

    @cached_property
    def default_branch(self) -> str:
        return str(self._api.get(self._path, {"default_branch": str})["default_branch"])

    def place(self, commit: str, branch: str) -> Literal["tip", "earlier"] | None:
        """Where a commit is in the history of a branch, if it is there."""
        path = f"{self._path}/compare/{commit}...{quote(branch, safe='')}"
        status = self._api.get(path, {"status": str}, per_page="1")["status"]
        return "tip" if status == "identical" else "earlier" if status == "ahead" else None

    def on_branch(self, commit: str) -> bool:
        try:
            return self.place(commit, self.default_branch) is not None
        except Missing:  # it was applied from a laptop, and never pushed
            return False

    def pull(self, number: int) -> Pull:
        return self._pull(self._api.get(f"{self._path}/pulls/{number}", _PULL))

    def merged_pulls(self, commit: str, *, fresh: bool = False) -> list[Pull]:
        """The pull requests whose merge into the default branch brought the commit."""
        for seconds in _LAGS if fresh else ():
            if pulls := self.merged_pulls(commit):
                return pulls
            self._api.wait(seconds, f"GitHub names no merged pull request for {commit[:10]}.")
        found = self._api.pages(f"{self._path}/commits/{commit}/pulls", _PULL)
        merged = (self._pull(data) for data in found if data.get("merged_at"))
        return [pull for pull in merged if pull.base == self.default_branch]

    def comments(self, number: int) -> Iterator[Post]:
        for comment, mark in self._ours(f"{self._path}/issues/{number}/comments", "id"):
            yield Post(f"{self._path}/issues/comments/{comment['id']}", comment["body"], mark)

    def keep_comment(self, number: int, mark: Mark, body: str, *, create: bool = True) -> None:
        """Make the comment with this mark say `body`, writing only if it does not already."""

        def attempt() -> None:
            if not self._keep(self.comments(number), mark, body) and create:
                self._api.create(f"{self._path}/issues/{number}/comments", body=body)

        self._api.retrying(attempt)  # each try looks first: the last may have landed after all

    def keep_issue(self, mark: Mark, title: str, body: str) -> None:
        def attempt() -> None:
            if not self._keep(self._open_issues(), mark, body):
                self._api.create(f"{self._path}/issues", title=title, body=body)

        self._api.retrying(attempt)

    def close_issue(self, mark: Mark, opening: str) -> None:
        """Close the issue with this mark, if it is open, and put `opening` above what it said."""
        for post in [post for post in self._open_issues() if post.mark == mark]:
            first, _, rest = post.body.partition("\n")
            body = f"{first}\n{opening}\n\n{rest}"
            self._api.edit(post.path, body=body, state="closed", state_reason="completed")

    def _keep(self, posts: Iterable[Post], mark: Mark, body: str) -> bool:
        # Two runs at once can each create one. None may be left with an outdated plan.
        found = [post for post in posts if post.mark == mark]
        for post in found:
            if post.mark.deployed and not mark.deployed:
                continue  # a re-run that fails does not make it untrue
            if _gist(post.body) != _gist(body):
                self._api.edit(post.path, body=body)
        return bool(found)

    def _open_issues(self) -> Iterator[Post]:
        path = f"{self._path}/issues"
        for issue, mark in self._ours(path, "number", state="open", creator=self._login):
            if "pull_request" not in issue:
                yield Post(f"{path}/{issue['number']}", issue["body"], mark)

    def _ours(self, path: str, key: str, **query: str) -> Iterator[tuple[Any, Mark]]:
        """Anyone can type a mark, so the author has to be us too."""
        for item in self._api.pages(path, {key: int, **_POST}, **query):
            mark = read_mark(item.get("body") or "")
            if mark and (item.get("user") or {}).get("login") == self._login:
                yield item, mark

    @cached_property
    def _login(self) -> str:
        # The REST API's /user refuses a workflow's token.
        data = self._api.query("query { viewer { login } }", {"viewer": {"login": str}})
        return str(data["viewer"]["login"])

    def _pull(self, data: Any) -> Pull:
        labels = frozenset(label["name"].lower() for label in data["labels"])
        head, is_open = data["head"], data["state"] == "open"
        source = (head.get("repo") or {}).get("full_name", "")  # a fork may be deleted
        is_fork = source.lower() != self._name.lower()
        return Pull(data["number"], head["sha"], data["base"]["ref"], is_open, labels, is_fork)


def _gist(body: str) -> str:
    """What a post says. That another run says the same is no reason to edit it."""
    return re.sub(r"/actions/runs/\d+\)", "", body).strip()
