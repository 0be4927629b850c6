"""Any sequence of edits, applies, hand edits, renames, rollbacks and gc agrees with a model."""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.documents import SEQUENTIAL, agent, code, project, skill
from tests.support.workspace import codes
from tests.team.shop import edit_by_hand, revisions

TEXTS = st.sampled_from(["a", "b", "c"])
PICK = st.integers(0, 5)


class Team(RuleBasedStateMachine):
    """The model: a version is {slot: (name, text)}. Slot 0 is a function, the rest are skills.

    A slot stands for one row, so its id may never change. One agent runs the skills in order.
    """

    projects = itertools.count(1)

    def __init__(self, workspace):
        super().__init__()
        self.ws, self.project = workspace, f"team{next(self.projects)}"
        self.numbers = itertools.count(2)
        self.files = {0: ("work", "a"), 1: ("first", "a")}
        self.applied, self.live, self.history, self.ids = {}, {}, {}, {}
        self.apply()

    def teardown(self):
        self.ws.apply("--destroy")

    def write(self):
        former = {
            slot: name
            for slot, (name, _) in self.live.items()
            if slot in self.files and self.files[slot][0] != name
        }
        skills = [
            skill(name, instructions=text, renamed_from=former.get(slot))
            for slot, (name, text) in sorted(self.files.items())
            if slot
        ]
        line = agent("line", skills=[s["name"] for s in skills], config=SEQUENTIAL)
        self.ws.define(project(self.project), *skills, line)
        self.ws.write("functions/work.py", code("work", self.files[0][1]))

    def pick(self, version, number, first=0):
        slots = sorted(version)[first:]
        return slots[number % len(slots)]

    def land(self, version, result):
        """The model's apply: what differs is written, and a hand edit that is undone is drift."""
        overwritten = [
            slot
            for slot, (_, text) in self.live.items()
            if self.applied[slot][1] != text != version.get(slot, (None, None))[1]
        ]
        assert sum(change["drifted"] for change in result["changes"]) == len(overwritten)
        assert bool(result["changes"]) == (self.live != version)
        if self.live != version or self.applied != version:
            self.history[max(self.history, default=0) + 1] = dict(version)
            assert result["revision"] == max(self.history)
        else:
            assert result["revision"] is None
        self.applied, self.live = dict(version), dict(version)

    @rule(number=PICK, text=TEXTS)
    def edit(self, number, text):
        slot = self.pick(self.files, number)
        self.files[slot] = (self.files[slot][0], text)

    @rule(text=TEXTS)
    def add(self, text):
        slot = next(self.numbers)
        self.files[slot] = (f"s{slot}", text)

    @precondition(lambda self: len(self.files) > 2)
    @rule(number=PICK)
    def remove(self, number):
        del self.files[self.pick(self.files, number, first=1)]

    @rule(number=PICK)
    def rename(self, number):
        slot = self.pick(self.files, number, first=1)
        self.files[slot] = (f"renamed{next(self.numbers)}", self.files[slot][1])

    @rule(number=PICK, text=TEXTS)
    def edit_by_hand(self, number, text):
        slot = self.pick(self.live, number)
        name = self.live[slot][0]
        if slot:
            edit_by_hand(self.ws, "skills", name, instructions=text)
        else:
            edit_by_hand(self.ws, "python_functions", name, code=code(name, text))
        self.live[slot] = (name, text)

    @rule()
    def apply(self):
        self.write()
        self.land(self.files, self.ws.apply("--allow-mass-delete", "--undo-rollback"))

    @rule(number=PICK)
    def roll_back(self, number):
        revision = self.pick(self.history, number)
        flags = ("--auto-approve", "--allow-mass-delete", "--format", "json")
        self.land(self.history[revision], self.ws.ok("rollback", revision, *flags).json)
        self.files = dict(self.live)

    @rule(keep=st.integers(1, 3))
    def gc(self, keep):
        warnings = codes(self.ws.ok("gc", "--keep", keep).err)
        kept = [revision["revision"] for revision in revisions(self.ws)]
        assert (len(kept) > keep) == (warnings == ["kept-for-rollback"])
        assert kept == list(self.history)[-max(keep, len(kept)) :]
        self.history = {number: self.history[number] for number in kept}

    @invariant()
    def the_tables_hold_the_live_version(self):
        steps = self.ws.sql(
            "SELECT skills.id, name, instructions FROM skills LEFT JOIN sequential_agent_exec_order"
            " ON skill_id = skills.id ORDER BY sequence_num"
        )
        slots = sorted(self.live)[1:]
        assert [step[1:] for step in steps] == [self.live[slot] for slot in slots]
        for slot, step in zip(slots, steps, strict=True):
            assert self.ids.setdefault(slot, step[0]) == step[0]
        assert self.ws.sql("SELECT code FROM python_functions") == [(code(*self.live[0]),)]


def test_the_database_agrees_with_the_model(workspace):
    effort = settings(max_examples=6 if workspace.is_postgres else 12, stateful_step_count=30)
    run_state_machine_as_test(lambda: Team(workspace), settings=effort)
