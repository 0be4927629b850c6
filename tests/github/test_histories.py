"""Seeded histories of a team. `WOWBITS_TEST_HISTORIES=1000 pytest -s` plays more, with counts."""

import os
import shutil
from collections import Counter
from random import Random

from tests.github.fake import FakeGitHub
from tests.github.hub import OneRunnerHub
from tests.github.team import Team
from tests.support.workspace import Workspace

HISTORIES = int(os.environ.get("WOWBITS_TEST_HISTORIES", "4"))
STEPS = 14


def play(seed, folder, description):
    repo = Workspace(folder / "shop", f"sqlite:///{folder / 'wowbits.db'}")
    with FakeGitHub(description, repo.root).serving() as github:
        counts = Team(OneRunnerHub(repo, github), Random(seed)).play(STEPS)
    assert github.faults == []
    shutil.rmtree(folder)
    return counts


def test_a_team_deploys_only_what_it_reviewed_and_is_not_stopped_for_nothing(tmp_path, description):
    counts, failures = Counter(), {}
    for seed in range(HISTORIES):
        try:
            counts += play(seed, tmp_path / str(seed), description)
        except AssertionError as failure:
            failures[seed] = failure
            print(f"Seed {seed} failed: {failure}", flush=True)
        if (seed + 1) % 50 == 0 or seed + 1 == HISTORIES:
            print(
                f"{seed + 1} histories, {len(failures)} failed:", sorted(counts.items()), flush=True
            )
    assert failures == {}
    assert counts["runs applied"] and counts["runs stopped"] and counts["runs when calm"]
