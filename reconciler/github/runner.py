"""The workflow run that we are a step of: what it tells us, and the ways to tell it something."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from math import inf
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Protocol

from reconciler.github.api import Api
from reconciler.github.repository import Repository
from reconciler.loading.git import repository_of
from reconciler.model.data import value_at
from reconciler.model.errors import Diagnostic, WowbitsError
from reconciler.model.secrets import mask_text
from reconciler.render.lines import visible
from reconciler.render.markup import size

SUMMARY_BYTES = 1_000_000  # GitHub drops a summary of over 1 MiB

_PARTS_OF_URL = ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID")
_PARTS_OF_API = ("GITHUB_API_URL", "GITHUB_GRAPHQL_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN")


class Page(Protocol):
    """Markdown in at most `budget` bytes, with the sentence `full_plan` if it had to be cut."""

    def __call__(self, *, budget: float, full_plan: str) -> str: ...


class Runner:
    def __init__(self, log: Callable[[str], None]) -> None:
        self.log = log

    def variable(self, name: str) -> str:
        if value := os.environ.get(name, "").strip():
            return value
        if name == "GITHUB_TOKEN":
            raise WowbitsError("GITHUB_TOKEN is not set. Pass `${{ github.token }}` to this step.")
        raise WowbitsError(
            f"{name} is not set. `wowbits github` runs as a step of a GitHub Actions workflow "
            "(see docs/github.md); elsewhere, use `wowbits plan` and `wowbits apply`."
        )

    def event(self, path: str) -> Any:
        """The value at a dotted path in the event's payload, or None."""
        return value_at(self._payload, tuple(path.split(".")))

    @cached_property
    def _payload(self) -> Any:
        file = Path(self.variable("GITHUB_EVENT_PATH"))
        try:
            return json.loads(file.read_bytes())
        except ValueError:
            raise WowbitsError(f"The event in GITHUB_EVENT_PATH, {file}, is not JSON.") from None

    def pull_request(self, command: str) -> tuple[int, str]:
        """The number and the head commit of the pull request that started this run."""
        event = self.variable("GITHUB_EVENT_NAME")
        number, head = self.event("pull_request.number"), self.event("pull_request.head.sha")
        if event != "pull_request" or not (number and head):
            raise WowbitsError(
                f"`wowbits github {command}` needs the event pull_request and its payload. "
                f"This is {event}."
            )
        return number, head

    @property
    def is_fork(self) -> bool:
        source = self.event("pull_request.head.repo.full_name") or ""  # a fork may be deleted
        return source.lower() != self.variable("GITHUB_REPOSITORY").lower()

    @property
    def commit(self) -> str:
        return self.variable("GITHUB_SHA")

    @property
    def is_rerun(self) -> bool:
        return os.environ.get("GITHUB_RUN_ATTEMPT", "") not in ("", "1")

    @property
    def url(self) -> str:
        server, name, run = map(self.variable, _PARTS_OF_URL)
        return f"{server}/{name}/actions/runs/{run}"

    @contextmanager
    def repository(self) -> Iterator[Repository]:
        url, graphql_url, name, token = map(self.variable, _PARTS_OF_API)
        if not all(re.fullmatch(r"https?://[\w.:\[\]-]+(/\S*)?", u) for u in (url, graphql_url)):
            raise WowbitsError("GITHUB_API_URL or GITHUB_GRAPHQL_URL is not a URL.")
        if not re.fullmatch(r"[!-~]+", token):  # or an error about the header would quote it
            raise WowbitsError("GITHUB_TOKEN holds a character that no token has.")
        with closing(Api(url, graphql_url, token, self.log)) as api:
            yield Repository(api, name)

    def require_default_branch(self, repository: Repository) -> None:
        ref, branch = self.variable("GITHUB_REF"), repository.default_branch
        if ref != f"refs/heads/{branch}":
            raise WowbitsError(f"This runs only on the default branch, {branch}, and not on {ref}.")

    def set_outputs(self, outputs: Mapping[str, str | int | bool]) -> None:
        """The values are counts, digests, paths, Base64 and fixed words, so need no delimiter."""
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in outputs.items()}
        _append("GITHUB_OUTPUT", "".join(f"{name}={text}\n" for name, text in texts.items()))

    def summarise(self, page: Page) -> None:
        """Write the step summary. What is too long even for that goes whole into a file."""
        text = page(budget=inf, full_plan="")
        if size(text) > SUMMARY_BYTES:
            file = Path(mkdtemp(prefix="wowbits-", dir=os.environ.get("RUNNER_TEMP"))) / "plan.md"
            file.write_text(text, encoding="utf-8")
            self.set_outputs({"overflow-file": str(file), "overflow-name": file.parent.name})
            text = page(budget=SUMMARY_BYTES, full_plan="The full plan is this run's artifact.")
        self.add_summary(text)

    def add_summary(self, text: str) -> None:
        _append("GITHUB_STEP_SUMMARY", text)

    def annotate(self, diagnostics: Iterable[Diagnostic]) -> None:
        """Put each problem on its line of the pull request, or without one on the run's page."""
        for found in diagnostics:
            properties = "title=wowbits"
            if found.place and (top := repository_of(found.place.file.parent)):
                file = _escaped(found.place.file.relative_to(top).as_posix(), "%:,")
                properties = f"file={file},line={found.place.line},col={found.place.column}"
            # Not through `log`, which keeps text from acting as a command.
            sys.stdout.write(f"::{found.severity} {properties}::{_escaped(found.message, '%')}\n")
        sys.stdout.flush()


def _append(variable: str, text: str) -> None:
    if file := os.environ.get(variable):
        with open(file, "a", encoding="utf-8") as opened:
            opened.write(text)


def _escaped(text: str, special: str) -> str:
    one_line = visible(mask_text(text)).replace("##[", "## [")
    return "".join(f"%{ord(c):02X}" if c in special else c for c in one_line)
