"""A repository with pull requests, and the workflow runs that GitHub would start for it."""

import json
import os
import re
from itertools import count
from typing import NamedTuple
from unittest import mock

import yaml

from tests.github.fake import BOT, REPOSITORY, TOKEN, Pull
from tests.github.programs import ROOT
from tests.support.workspace import Workspace

_COMMAND = re.compile(r"^\s*::([\w-]+)( [^:]*)?::(.*)|##\[(\w+)")


class Run(NamedTuple):
    code: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        """The workflow commands that the runner would carry out, as (name, properties, text)."""
        found, resume = [], None
        for line in re.split(r"\r\n|\r|\n", self.log):
            match = _COMMAND.search(line)
            if resume:
                resume = None if match and match[1] == resume else resume
            elif match and match[1] == "stop-commands":
                resume = match[3]
            elif match:
                found.append((match[1] or match[4], (match[2] or "").strip(), match[3]))
        return found


class Hub:
    """`repo` is both GitHub's copy and the developer's. Each run has a checkout of its own."""

    def __init__(self, repo, github):
        self.repo, self.github, self._runs = repo, github, count(1)
        self._trials = {}
        repo.commit("Start")

    def push(self, change):
        """Commit straight to main."""
        change(self.repo)
        return self.repo.commit()

    def open(self, *changes, labels=(), **details):
        """A pull request with a commit for each change."""
        pull = Pull(next(self.github.numbers), "", list(labels), **details)
        self.github.pulls[pull.number] = pull
        self.repo.git("branch", f"pull-{pull.number}", pull.base)
        for change in changes:
            self.add_commit(pull, change)
        return pull

    def add_commit(self, pull, change):
        self.repo.git("switch", f"pull-{pull.number}")
        change(self.repo)
        pull.head = self.repo.commit(f"Work on {pull.number}")
        self.repo.git("switch", "main")

    def reviewed(self, *changes, **details):
        pull = self.open(*changes, **details)
        assert (run := self.plan(pull)).code == 0, run.log
        return pull

    def merge(self, pull, how="merge"):
        git, before = self.repo.git, self.repo.git("rev-parse", "main")
        if how == "merge":
            git("merge", "--no-ff", "--no-edit", pull.head)
        elif how == "squash":
            git("merge", "--squash", pull.head)
            self.repo.commit(f"Squash {pull.number}")
        else:  # GitHub's rebase always makes new commits
            git("cherry-pick", "-x", "--keep-redundant-commits", f"main..{pull.head}")
        pull.commits = git("rev-list", "--first-parent", f"{before}..main").split()
        return pull.commits[0]

    def deploy(self, *changes, **details):
        """Review, merge and apply."""
        pull = self.reviewed(*changes, **details)
        self.merge(pull)
        assert (run := self.apply()).code == 0, run.log
        return pull

    def plan(self, pull, *arguments, **variables):
        return self.run(*self.on_pull_request(pull), "plan", *arguments, **variables)

    def apply(self, *arguments, commit="main", **variables):
        return self.run(*self.on_push(commit), "apply", *arguments, **variables)

    def drift(self, *arguments, **variables):
        return self.run(*self.on_push(event="schedule", depth=1), "drift", *arguments, **variables)

    def queue(self, *commits):
        """The apply runs of pushes that come while another runs, which GitHub takes in any order.

        Without `queue: max` it keeps only the last of them to arrive.
        """
        workflow = yaml.safe_load((ROOT / ".github/workflows/wowbits-apply.yml").read_text())
        keeps_all = workflow["jobs"]["apply"]["concurrency"].get("queue") == "max"
        return [self.apply(commit=commit) for commit in (commits if keeps_all else commits[-1:])]

    def on_pull_request(self, pull, depth=1):
        """The checkout and the variables of a run. It has the trial merge, and no history.

        That is made when a commit is pushed, and stays as it is however far the base moves on.
        """
        git, merged = self.repo.git, (pull.base, pull.head)
        if merged not in self._trials:
            tree = git("merge-tree", "--write-tree", *merged)
            parents = ("-p", pull.base, "-p", pull.head)
            self._trials[merged] = git("commit-tree", tree, *parents, "-m", "Trial merge")
        trial = self._trials[merged]
        ref = f"refs/pull/{pull.number}/merge"
        return self._start("pull_request", {"pull_request": pull.data}, ref, trial, depth)

    def on_push(self, commit="main", *, event="push", depth=None):
        return self._start(event, {}, "refs/heads/main", self.repo.git("rev-parse", commit), depth)

    def _check_out(self, number, commit, depth):
        checkout = self.repo.beside(f"run-{number}/checkout")
        checkout.git("init", "--template=")
        checkout.git("remote", "add", "origin", self.repo.root)
        history = [f"--depth={depth}"] if depth else ["refs/heads/*:refs/remotes/origin/*"]
        checkout.git("fetch", "--no-auto-gc", "origin", commit, *history)
        checkout.git("switch", "--detach", commit)
        return checkout

    def _start(self, event, payload, ref, commit, depth):
        number = next(self._runs)
        checkout = self._check_out(number, commit, depth)
        folder, github = checkout.root.parent, self.github
        (folder / "event.json").write_text(json.dumps(payload))
        for name in ("output", "summary"):
            (folder / name).write_text("")
        return checkout, {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTOR": "developer",
            "GITHUB_API_URL": github.address + github.prefix,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_GRAPHQL_URL": github.address + github.graphql_path,
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(number),
            "GITHUB_SERVER_URL": github.address,
            "GITHUB_SHA": commit,
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "GITHUB_TOKEN": TOKEN,
            "RUNNER_TEMP": str(folder),
        }

    def run(self, checkout, standard, *arguments, database=None, **variables):
        step = checkout if database is None else Workspace(checkout.root, database)
        # The fake speaks plain HTTP, and loading certificates would slow each run.
        no_certificates = {"SSL_CERT_FILE": "", "SSL_CERT_DIR": standard["RUNNER_TEMP"]}
        with mock.patch.dict(os.environ, no_certificates | standard | variables):
            result = step.run("github", *arguments)
        return finished(checkout, result.code, result.out + result.err)

    def comments(self, pull, purpose):
        ours = (c["body"] for c in self.github.comments.get(pull.number, ()) if _is_bot(c))
        return [body for body in ours if body.startswith(f"<!-- wowbits:{purpose}:")]

    def comment(self, pull, purpose="plan"):
        """What a reader sees of our one comment."""
        (body,) = self.comments(pull, purpose)
        return body.partition("\n")[2]


class OneRunnerHub(Hub):
    """Its runs take turns in one checkout that borrows the repository's objects, which is quick."""

    def _check_out(self, number, commit, depth):
        checkout = self.repo.beside("runner/checkout")
        if number == 1:
            checkout.git("clone", "--shared", "--template=", self.repo.root, ".")
        checkout.git("switch", "--detach", commit)
        return checkout


def finished(checkout, code, log):
    folder = checkout.root.parent
    outputs = dict(line.split("=", 1) for line in (folder / "output").read_text().splitlines())
    return Run(code, log, outputs, (folder / "summary").read_text())


def _is_bot(comment):
    return comment["user"] == {"login": BOT}
