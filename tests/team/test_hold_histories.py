"""Seeded histories of branches, applies and rollbacks, deployed by hand or by `sync`.

`WOWBITS_TEST_HISTORIES=200 pytest -s` plays more, and prints counts. The oracle knows every commit
and shares no code with the planner. It holds the product to three promises:

- A plan that would bring back a value that a rollback took out is refused without consent.
- Reverting in Git, or any other new value, needs nothing.
- The hold ends then.
"""

import os
import shutil
from collections import Counter
from random import Random

import pytest

from tests.support.documents import agent, project
from tests.support.workspace import Workspace, codes

HISTORIES = int(os.environ.get("WOWBITS_TEST_HISTORIES", "3"))
FIRST_SEED = int(os.environ.get("WOWBITS_TEST_FIRST_SEED", "0"))
STEPS = 16
APPLY = ("apply", "--auto-approve", "--allow-older-commit")
PLACES = (("ann", "instructions"), ("ann", "description"), ("bob", "instructions"))
WORDS = ("alpha", "bravo", "delta", "echo")  # few, so that old values come back


class Holds:
    """What rollbacks took out, each as (place, value)."""

    def __init__(self):
        self.certain = set()
        self.allowed = set()  # the promises leave it open whether these are held
        self.ever = set()  # a rollback of their field may hold them again
        self.from_main = set()  # those that were the default branch's own when they were live

    def end(self, values):
        for kept in (self.certain, self.allowed, self.from_main):
            kept -= values

    def doubt(self, values):
        self.allowed |= self.certain & values
        self.certain -= values

    def main_deployed(self, versions):
        """`versions` are the files of each commit, from the last deployed one to this one."""
        for place, value in self.certain | self.allowed:
            seen = [files[place] for files in versions]
            if seen[0] != seen[-1] or value in seen or (place, value) in self.from_main:
                self.end({(place, value)})
            elif len(set(seen)) > 1:  # another value came and went without being deployed
                self.doubt({(place, value)})


class Team:
    def __init__(self, repo, random, mode):
        self.repo, self.random, self.mode, self.counts = repo, random, mode, Counter()
        self.holds, self.live = Holds(), {}
        self.revisions = [{}]  # the values of each
        self.mains = [set()]  # for each revision, the places whose values `main` deployed
        self.main = [self._commit(dict.fromkeys(PLACES, WORDS[0]))]  # the files of each commit
        self.sides, self.deployed, self.newest_is_rollback = [], 0, False
        self.ahead_of = None  # the files of `main` that the last applied side branch started from
        self.merged = set()  # the values of side branches' commits that are in `main`'s history
        self.deploy()

    def play(self):
        moves = {self.change: 3, self.revert: 2, self.deploy: 2, self.merge: 2, self.try_out: 3}
        moves |= {self.roll_back: 4, self.roll_back_to: 2}
        for _ in range(STEPS):
            self.random.choices(list(moves), list(moves.values()))[0]()
        return self.counts

    def _commit(self, files):
        agents = (
            agent(name, **{key: value for (of, key), value in files.items() if of == name})
            for name in ("ann", "bob")
        )
        self.repo.define(project(), *agents)
        self.counts["commits"] += 1
        self.repo.commit(f"Change {self.counts['commits']}")
        return files

    def _edit(self):
        return {self.random.choice(PLACES): self.random.choice(WORDS)}

    def _push(self, files):
        self.main.append(self._commit(dict(files)))
        if self.random.random() < 0.75:
            self.deploy()

    def change(self):
        self._push(self.main[-1] | self._edit())

    def revert(self):
        self._push(self.main[-2:][0])

    def try_out(self):
        """A commit on a side branch, new or old, is applied by hand."""
        if self.sides and self.random.random() < 0.4:
            name, base, versions = self.random.choice(self.sides)
            self.repo.git("switch", name)
        else:
            name, base, versions = f"side-{self.counts['commits']}", self.main[-1], []
            self.sides.append((name, base, versions))
            self.repo.git("switch", "-c", name)
        versions.append(self._commit([base, *versions][-1] | self._edit()))
        if is_applied := self._write(versions[-1], *APPLY):
            self.ahead_of = base
        if is_applied and self.mode == "by hand":
            # A side branch may have reverted or replaced a value that `main` does not have.
            changed = {place for place in PLACES if len({v[place] for v in versions}) > 1}
            held = self.holds.certain - self.main[-1].items()
            self.holds.doubt({value for value in held if value[0] in changed})
            self.holds.doubt({v for v in held if any(v in files.items() for files in versions)})
        self.repo.git("switch", "main")

    def merge(self):
        if self.sides:
            name, base, versions = self.sides.pop(self.random.randrange(len(self.sides)))
            if self.random.random() < 0.5:  # otherwise it is squashed
                self.repo.git("merge", "--no-ff", "--no-commit", "--strategy=ours", name)
                self.merged |= {value for files in versions for value in files.items()}
            self._push(self.main[-1] | dict(versions[-1].items() - base.items()))

    def deploy(self):
        sync = ("sync", self.repo.root, "--branch", "main", "--once", "--self-heal")
        command = APPLY if self.mode == "by hand" else sync
        if command is APPLY and self.ahead_of is self.main[-1] and self.live == self.main[-1]:
            return  # an older commit that changes nothing is not recorded as deployed
        if not self._write(self.main[-1], *command):
            if self.random.random() < 0.7:
                return
            assert self._write(self.main[-1], *APPLY, "--undo-rollback", consents=True)
            assert self._write(self.main[-1], *command)
        self.holds.main_deployed(self.main[self.deployed :])
        self.holds.doubt(self.merged)
        self.counts["holds that outlasted a deploy"] += len(self.holds.certain)
        self.ahead_of = None
        self.deployed, self.mains[-1] = len(self.main) - 1, set(PLACES)

    def roll_back(self):
        if self.newest_is_rollback:  # whatever Git has done since
            assert self.repo.refusals("rollback", "--auto-approve") == ["undoes-rollback"]
        elif len(self.revisions) > 2:
            self._restore(len(self.revisions) - 2)

    def roll_back_to(self):
        number = self.random.randrange(1, len(self.revisions))
        self._restore(number, number)

    def _restore(self, number, *named):
        before, mains, undone = self.live, self.mains[-1], self.revisions[number + 1 :]
        target = self.revisions[number]
        if self._write(target, "rollback", *named, "--auto-approve", consents=bool(named)):
            taken = before.items() - target.items()
            self.holds.certain |= taken
            self.holds.from_main -= taken
            self.holds.from_main |= {(place, value) for place, value in taken if place in mains}
            tried = {value for files in undone for value in files.items()} - target.items()
            self.holds.allowed |= tried - taken
            fields = {place for place, _ in taken}
            again = {value for value in self.holds.ever if value[0] in fields} - target.items()
            self.holds.allowed |= again - self.holds.certain
            self.holds.ever |= taken | tried
            self.holds.from_main -= (tried | again) - taken
            if taken:
                self.mains[-1] = set(self.mains[number])
                self.counts["rollbacks"] += 1

    def _write(self, wanted, *command, consents=False):
        """Run a command that should make the database hold `wanted`. Returns whether it did."""
        written = wanted.items() - self.live.items()
        run = self.repo.run(*command)
        if run.code:
            assert codes(run.err, "error") == ["undoes-rollback"], run.err
            assert not consents, f"Consent did not work: {run.err}"
            assert written & (self.holds.certain | self.holds.allowed), f"{written} is not held"
            self.counts["refusals"] += 1
            return False
        assert consents or not written & self.holds.certain, f"{written} has what was rolled back"
        rows = self.repo.specs()
        assert {(name, key): rows[f"agent.{name}"][key] for name, key in PLACES} == wanted
        self.counts["values returned with consent"] += len(written & self.holds.certain)
        self.counts["values written"] += len(written)
        self.holds.end(written)
        self.holds.ever -= written
        if written:
            self.live, self.newest_is_rollback = wanted, command[0] == "rollback"
            self.revisions.append(wanted)
            self.mains.append(set())
        return True


@pytest.mark.parametrize("mode", ["by hand", "sync"])
def test_a_rollback_holds_until_git_gives_way_and_no_longer(tmp_path, mode):
    counts, failures = Counter(), {}
    for seed in range(FIRST_SEED, FIRST_SEED + HISTORIES):
        folder = tmp_path / str(seed)
        repo = Workspace(folder / "shop", f"sqlite:///{folder / 'wowbits.db'}")
        try:
            counts += Team(repo, Random(f"{mode} {seed}"), mode).play()
        except AssertionError as failure:
            failures[seed] = str(failure).partition("\n")[0]
        else:
            shutil.rmtree(folder)
    print(f"{HISTORIES} histories {mode}, {len(failures)} failed:", sorted(counts.items()))
    assert failures == {}
    assert counts["rollbacks"]
