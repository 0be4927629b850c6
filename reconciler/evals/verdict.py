"""How many trials a case gets, and what their results mean when a model answers by chance."""

from math import comb

from reconciler.reporting.evals import Tally, Verdict

FIRST_TRIALS = 3
MOST_TRIALS = 10
_SIGNIFICANCE = 0.05


def is_in_doubt(head: Tally, base: Tally | None) -> bool:
    """Whether more trials are needed: unless all on both sides passed, or all failed."""
    sides = [head, base] if base else [head]
    return 0 < sum(side.passed for side in sides) < sum(side.trials for side in sides)


def verdict_of(head: Tally, base: Tally | None) -> Verdict:
    if base and _is_worse(head, than=base):
        return "regressed"
    if 2 * head.passed < head.trials:
        return "failed"
    if base and _is_worse(base, than=head):
        return "improved"
    return "passed" if head.passed == head.trials else "flaky"


def blocks(verdict: Verdict, base: Tally | None, *, case_changed: bool) -> bool:
    """A change is not blamed for an unchanged case that is `failed` without it too."""
    if verdict == "failed":
        return case_changed or base is None or verdict_of(base, None) != "failed"
    return verdict in ("regressed", "not_run")


def _is_worse(one: Tally, *, than: Tally) -> bool:
    """Fisher's exact test, one-sided: would chance seldom give `one` so few of all the passes?"""
    passes = one.passed + than.passed
    ways = sum(comb(one.trials, n) * comb(than.trials, passes - n) for n in range(one.passed + 1))
    return ways < _SIGNIFICANCE * comb(one.trials + than.trials, passes)
