"""An unattended apply never goes backwards by accident."""

import pytest

from tests.support.documents import code
from tests.team.shop import define

UNATTENDED = ("apply", "--auto-approve")


@pytest.mark.parametrize("clone", [[], ["--depth=1"]], ids=["full", "shallow"])
def test_an_older_commit_that_finishes_last_is_declined(shop, clone):
    define(shop, "older")
    shop.commit()
    late = shop.beside("late")
    late.git("clone", *clone, shop.root.as_uri(), ".")
    for result in ("between", "newer"):
        define(shop, result)
        shop.commit()
    shop.apply()
    before = shop.dump()
    assert late.refusals(*UNATTENDED) == ["older-commit"]
    assert shop.dump() == before
    late.apply("--allow-older-commit")
    assert shop.sql("SELECT code FROM python_functions") == [(code("look", "older"),)]


def test_a_saved_plan_of_an_older_commit_is_declined(shop):
    define(shop, "older")
    shop.commit()
    shop.ok("plan", "--out", shop.root.parent / "older.plan")
    define(shop)
    shop.commit("Withdraw the edit")
    shop.apply()
    assert shop.refusals("apply", "--plan", shop.root.parent / "older.plan") == ["older-commit"]


def test_between_shallow_clones_the_earlier_commit_is_the_older(shop, monkeypatch):
    clones = []
    for number in range(5):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-01-01T00:0{number}:00Z")
        define(shop, str(number))
        shop.commit()
        clones.append(shop.beside(f"clone{number}"))
        clones[-1].git("clone", "--depth=1", shop.root.as_uri(), ".")
    clones[0].apply()
    clones[4].apply()
    assert clones[2].refusals(*UNATTENDED) == ["older-commit"]
