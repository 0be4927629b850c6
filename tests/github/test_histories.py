"""Histories of a team. `WOWBITS_TEST_HISTORIES=1000 pytest -s` plays more, and prints counts.

Chance seldom plays the histories that each part of the rule is there for, so those are written out.
"""

import os
import shutil
from collections import Counter
from contextlib import contextmanager
from random import Random

import pytest

from tests.github.fake import FakeGitHub
from tests.github.hub import OneRunnerHub
from tests.github.team import Team, put
from tests.support.workspace import Workspace

HISTORIES = int(os.environ.get("WOWBITS_TEST_HISTORIES", "2"))
FIRST_SEED = int(os.environ.get("WOWBITS_TEST_FIRST_SEED", "0"))  # to split a long run
STEPS = 14


@contextmanager
def team_in(folder, description, random, *, against_base):
    repo = Workspace(folder / "shop", f"sqlite:///{folder / 'wowbits.db'}")
    with FakeGitHub(description, repo.root).serving() as github:
        yield Team(OneRunnerHub(repo, github), random, against_base=against_base)
    assert github.faults == []
    shutil.rmtree(folder)


def test_a_team_deploys_only_what_it_reviewed_and_is_not_stopped_for_nothing(tmp_path, description):
    counts, failures = Counter(), {}
    for played, seed in enumerate(range(FIRST_SEED, FIRST_SEED + HISTORIES), 1):
        folder, against_base = tmp_path / str(seed), seed % 3 == 1
        try:
            with team_in(folder, description, Random(seed), against_base=against_base) as team:
                counts += team.play(STEPS)
        except AssertionError as failure:
            failures[seed] = failure
            print(f"Seed {seed} failed: {failure}", flush=True)
        if played % 25 == 0 or played == HISTORIES:
            print(
                f"{played} histories, {len(failures)} failed:", sorted(counts.items()), flush=True
            )
    assert failures == {}
    assert counts["runs applied"] and counts["runs when calm"]


def propose(team, name, on=None, **fields):
    return team.propose_this(lambda repo: put(repo, name, **fields), {name, "wiring"}, on=on)


def deploy(team, proposal):
    team.merge_this(proposal)
    team.run_queued()


def a_stacked_pull_request_after_a_rollback_and_a_revert(team):
    first = propose(team, "bob", instructions="bravo")
    second = propose(team, "cy", on=first, instructions="delta")
    deploy(team, first)
    team.roll_back()
    deploy(team, team.revert())
    deploy(team, second)


def a_gain_that_two_pull_requests_make_together(team):
    proposals = propose(team, "bob", skills=["spare"]), propose(team, "spare", tools=["pay"])
    for proposal in proposals:
        deploy(team, proposal)


def a_merge_with_no_label_after_a_rollback(team):
    deploy(team, propose(team, "sort", tools=["pay"]))
    team.roll_back()
    deploy(team, propose(team, "cy", instructions="delta"))


def a_pull_request_that_was_tried_and_rolled_back_before_an_unrelated_merge(team):
    tried = propose(team, "bob", instructions="bravo")
    team.apply_this(tried.pull.head)
    team.roll_back()
    deploy(team, team.propose_this(lambda repo: repo.write("README.md", "Hello"), set()))
    team.plan_again()
    deploy(team, tried)


@pytest.mark.parametrize(
    ("history", "against_base"),
    [
        (a_stacked_pull_request_after_a_rollback_and_a_revert, False),
        (a_stacked_pull_request_after_a_rollback_and_a_revert, True),
        (a_gain_that_two_pull_requests_make_together, True),
        (a_merge_with_no_label_after_a_rollback, False),
        (a_pull_request_that_was_tried_and_rolled_back_before_an_unrelated_merge, False),
        (a_pull_request_that_was_tried_and_rolled_back_before_an_unrelated_merge, True),
    ],
)
def test_only_the_last_merge_stops(tmp_path, description, history, against_base):
    with team_in(tmp_path / "team", description, Random(0), against_base=against_base) as team:
        history(team)
    assert team.counts["runs stopped"] == 1
