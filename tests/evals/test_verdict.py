"""The verdict allows for chance."""

import random

import pytest

from reconciler.evals.verdict import FIRST_TRIALS, MOST_TRIALS, blocks, is_in_doubt, verdict_of
from reconciler.reporting.evals import Tally


def simulated(base_rate, head_rate):
    """The tallies of the working tree and of the base, in each of 1,000 runs."""
    chance = random.Random(15)
    for _ in range(1000):
        sides = [[chance.random() < p for _ in range(MOST_TRIALS)] for p in (head_rate, base_rate)]
        first, every = ([Tally(sum(s[:n]), n) for s in sides] for n in (FIRST_TRIALS, MOST_TRIALS))
        yield every if is_in_doubt(*first) else first


def share_regressed(*rates):
    return sum(verdict_of(*sides) == "regressed" for sides in simulated(*rates)) / 1000


def share_blocked(*rates):
    runs = simulated(*rates)
    return sum(blocks(verdict_of(h, base), base, case_changed=False) for h, base in runs) / 1000


@pytest.mark.parametrize("rate", [0.5, 0.8, 0.95])
def test_an_unchanged_agent_is_seldom_called_regressed(rate):
    assert share_regressed(rate, rate) < 0.03


def test_an_unchanged_agent_that_mostly_passes_seldom_fails_the_command():
    assert share_blocked(0.8, 0.8) < 0.03


def test_a_large_fall_is_nearly_always_found():
    assert share_regressed(0.95, 0.3) >= 0.85


@pytest.mark.parametrize(
    ("base", "head", "changed", "verdict", "stops"),
    [
        (None, 10, True, "passed", False),
        (None, 5, True, "flaky", False),
        (None, 4, True, "failed", True),
        (10, 6, False, "regressed", True),
        (10, 7, False, "flaky", False),
        (9, 10, False, "passed", False),
        (2, 10, False, "improved", False),
        (0, 0, False, "failed", False),
        (4, 1, False, "failed", False),
        (5, 4, False, "failed", True),
        (8, 4, False, "failed", True),
        (0, 0, True, "failed", True),
        (0, 4, True, "failed", True),
    ],
)
def test_verdicts_and_which_of_them_fail_the_command(base, head, changed, verdict, stops):
    before = None if base is None else Tally(base, 10)
    assert verdict_of(Tally(head, 10), before) == verdict
    assert blocks(verdict, before, case_changed=changed) == stops
