"""A team that works on one project at random, and an oracle that judges each of its deploys.

The oracle shares no code with `reconciler.github` or the planner. It reads the files from Git and
the rows from the database, as {(resource, field): value}, and compares those itself.
"""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from subprocess import CalledProcessError

import yaml

from tests.github.fake import Pull

AGENTS, SKILLS, TOOLS = ("ann", "bob", "cy"), ("sort", "spare"), ("look", "pay")
WORDS = ("alpha", "bravo", "delta")  # few, so that old values come back
GAP = "\n#\n#\n"  # between the parts of a file, so that Git merges edits to two of them


def put(repo, name, /, **fields):
    file = repo.root / f"project/{name}.yaml"
    fields = (yaml.safe_load(file.read_text()) if file.exists() else {}) | fields
    lines = (yaml.safe_dump({key: value}).strip() for key, value in fields.items())
    repo.write(file, GAP.join(lines) + "\n")


def start(repo):
    put(repo, "shop", kind="project", name="shop", environments=overriding(True))
    for name in (*AGENTS, *SKILLS):
        kind, skills = "agent" if name in AGENTS else "skill", ["sort"] * (name == "ann")
        put(repo, name, kind=kind, name=name, instructions="alpha", tools=[], skills=skills)
    for name in TOOLS:
        put(repo, name, kind="tool", name=name)
        body = f"def {name}(query: str) -> str:\n    return FIRST + LAST\n"
        repo.write(f"project/functions/{name}.py", f"FIRST = 'a'{GAP}LAST = 'a'{GAP}{body}")


def overriding(is_on):
    return {"prod": {"agent.ann": {"instructions": "formal"}} if is_on else {}}


def in_files(repo, tree):
    texts, values = defaultdict(str), {}
    for line in repo.git("grep", "--null", "", tree, "--", "project").split("\n"):
        path, _, text = line.partition("\0")
        texts[path.rpartition("/")[2]] += f"{text}\n"
    for name in TOOLS:
        values[name, "code"] = hashlib.sha256(texts[f"{name}.py"].encode()).hexdigest()
    overrides = yaml.safe_load(texts["shop.yaml"])["environments"]["prod"]
    for name in (*AGENTS, *SKILLS, "extra"):
        if text := texts[f"{name}.yaml"]:
            values |= _node(name, yaml.safe_load(text) | overrides.get(f"agent.{name}", {}))
    return values


def in_database(repo):
    values = {}
    for address, row in repo.specs().items():
        kind, name = address.split(".")
        if kind == "function":
            values[name, "code"] = row["files"][f"{name}.py"]
        elif kind != "tool":
            values |= _node(name, row)
    return values


def _node(name, fields):
    lists = {(name, k): tuple(sorted(fields[k])) for k in ("tools", "skills") if fields.get(k)}
    return {(name, "instructions"): fields["instructions"]} | lists


def differences(old, new):
    """Each changed value as (place, old, new), and each gain as (agent, "gains", tool)."""

    def reach(values, agent):
        holders = (agent, *values.get((agent, "skills"), ()))
        return {tool for holder in holders for tool in values.get((holder, "tools"), ())}

    places = (place for place in old | new if old.get(place) != new.get(place))
    gains = {(a, "gains", tool) for a in AGENTS for tool in reach(new, a) - reach(old, a)}
    return {(place, old.get(place), new.get(place)) for place in places} | gains


@dataclass
class Proposal:
    pull: Pull
    touches: set
    shown: set = field(default_factory=set)
    is_alone: bool = False  # whether only unrelated merges have happened around its plan


class Team:
    def __init__(self, hub, random):
        self.hub, self.repo, self.random, self.counts = hub, hub.repo, random, Counter()
        self.against_base = random.random() < 0.3
        self.open, self.waiting, self.queued = [], [], []  # waiting: merged, and not yet deployed
        self.held = set()  # each (place, value) that a rollback took out
        self.is_disturbed = False
        hub.push(start)
        digest = hub.apply("--env", "prod").outputs["digest"]
        assert hub.apply("--env", "prod", "--digest", digest).code == 0
        self.live, self.commits = in_database(self.repo), []

    def play(self, steps):
        calm = {self.propose: 7, self.merge: 7, self.plan_again: 1, self.run_queued: 1}
        rough = {self.push: 1, self.edit_by_hand: 1, self.apply_from_a_laptop: 1, self.roll_back: 2}
        moves = calm | rough if self.random.random() < 0.7 else calm
        for _ in range(steps):
            self.random.choices(list(moves), list(moves.values()))[0]()
        self.run_queued()
        return self.counts

    def _change(self):
        """A change to the files, and the names of what it touches."""
        pick, word = self.random.choice, self.random.choice(WORDS)
        node, agent, tool = pick((*AGENTS, *SKILLS)), pick(AGENTS), pick(TOOLS)
        tools, skills = (self.random.sample(names, pick((0, 1, 2))) for names in (TOOLS, SKILLS))
        constant, is_on = pick(("FIRST", "LAST")), pick((True, False))

        def edit_code(repo):
            file = repo.root / f"project/functions/{tool}.py"
            file.write_text(re.sub(f"{constant} = .*", f"{constant} = '{word}'", file.read_text()))

        def add_or_remove(repo):
            if (file := repo.root / "project/extra.yaml").exists():
                file.unlink()
            else:
                put(repo, "extra", kind="agent", name="extra", instructions=word)

        return pick(
            [
                (lambda repo: put(repo, node, instructions=word), {node}),
                (lambda repo: put(repo, agent, instructions=word), {agent}),
                (lambda repo: put(repo, node, tools=tools), {node, "wiring"}),
                (lambda repo: put(repo, agent, skills=skills), {agent, "wiring"}),
                (lambda repo: put(repo, "shop", environments=overriding(is_on)), {"ann"}),
                (lambda repo: repo.write("README.md", word), set()),
                (edit_code, {tool}),
                (add_or_remove, {"extra"}),
            ]
        )

    def propose(self):
        change, touches = self._change()
        labels = ["undo-rollback"] * (self.random.random() < 0.3)
        self.open.append(proposal := Proposal(self.hub.open(change, labels=labels), touches))
        self._plan(proposal)

    def plan_again(self):
        if self.open:
            self._plan(self.random.choice(self.open))

    def _plan(self, proposal):
        if not (tree := self._merged_tree(proposal)):
            return
        against = ["--against", "base"] * self.against_base
        run = self.hub.plan(proposal.pull, "--env", "prod", *against)
        assert run.code == 0 or "[undoes-rollback]" in run.log, run.log
        old = in_files(self.repo, "main") if against else self.live
        proposal.shown = differences(old, in_files(self.repo, tree))
        proposal.is_alone = not self.is_disturbed and not self._related(proposal, self.waiting)
        for place, _, new in proposal.shown:
            if place[1] == "instructions":
                assert re.search(
                    rf"(?s)\.{place[0]}\b.*{new or ''}", self.hub.comment(proposal.pull)
                )
        self.counts["plans"] += 1

    def _merged_tree(self, proposal):
        try:
            return self.repo.git("merge-tree", "--write-tree", "main", proposal.pull.head)
        except CalledProcessError:  # it has conflicts, and is given up
            self.open.remove(proposal)
            return None

    def _related(self, proposal, others):
        return [o for o in others if o is not proposal and o.touches & proposal.touches]

    def merge(self):
        if not self.open:
            self.propose()
        elif self._merged_tree(proposal := self.random.choice(self.open)):
            how = self.random.choice(("merge", "squash", "rebase"))
            self.open.remove(proposal)
            for other in self._related(proposal, self.open + self.waiting):
                other.is_alone = False
            self.waiting.append(proposal)
            self.counts[f"merges by {how}"] += 1
            self._pushed(self.hub.merge(proposal.pull, how))

    def push(self):
        self._disturb("direct pushes")
        self._pushed(self.hub.push(self._change()[0]))

    def _pushed(self, commit):
        self.commits.append(commit)
        self.queued.append(commit)
        if self.random.random() < 0.7:
            self.run_queued()

    def edit_by_hand(self):
        self._disturb("edits by hand")
        statement = "UPDATE agents SET instructions = :word WHERE name = :name"
        self.repo.sql(statement, word=self.random.choice(WORDS), name=self.random.choice(AGENTS))
        self.live = in_database(self.repo)

    def apply_from_a_laptop(self):
        self._disturb("applies from a laptop")
        self.repo.git("switch", "--detach")
        self._change()[0](self.repo)
        self.repo.commit("In a hurry")
        self.repo.run("apply", "--auto-approve")
        self.repo.git("switch", "main")
        assert not {(place, new) for place, _, new in self._written()} & self.held

    def roll_back(self):
        if len(self.repo.ok("history", "--format", "json").json) > 1:
            self._disturb("rollbacks")
            self.repo.ok("rollback", "--auto-approve")
            self.held |= {(place, old) for place, old, _ in self._written() if old != "gains"}

    def _disturb(self, kind):
        self.counts[kind] += 1
        self.is_disturbed = True
        for proposal in self.open + self.waiting:
            proposal.is_alone = False

    def _written(self):
        """What an apply or a rollback has just changed. No older review of those fields holds."""
        before, self.live = self.live, in_database(self.repo)
        written = differences(before, self.live)
        places = {place for place, old, _ in written if old != "gains"}
        for proposal in () if self.against_base else self.open + self.waiting:
            proposal.shown = {line for line in proposal.shown if line[0] not in places}
        return written

    def run_queued(self):
        """GitHub starts waiting runs in any order, and may drop all but one of them."""
        queued, self.queued = self.random.sample(self.queued, len(self.queued)), []
        for commit in queued if self.random.random() < 0.7 else queued[-1:]:
            self._deploy(commit)

    def _deploy(self, commit):
        earlier = self.commits[: self.commits.index(commit) + 1]
        merged = [proposal for proposal in self.waiting if proposal.pull.commits[0] in earlier]
        shown = {line for proposal in merged for line in proposal.shown}
        allowed = {line for p in merged if p.pull.labels for line in p.shown}
        is_calm = not self.is_disturbed and all(proposal.is_alone for proposal in merged)
        run = self.hub.apply(commit=commit)
        written = self._written()
        assert written <= shown, f"{written - shown} was in no plan\n{run.log}"
        returned = {line for line in written if (line[0], line[2]) in self.held}
        assert returned <= allowed, f"{returned} was rolled back\n{run.log}"
        self.counts.update({"values and gains written": len(written), "runs when calm": is_calm})
        self.counts["rolled-back values returned with the label"] += len(returned)
        if "Nothing deployed" in run.summary:
            self.counts["runs skipped"] += 1
            return
        self.counts["runs stopped" if run.code else "runs applied"] += 1
        if run.code:
            assert not is_calm and not written and "[not-reviewed]" in run.log, run.log
            if self.random.random() < 0.5:
                return
            assert self.hub.apply("--digest", run.outputs["digest"], commit=commit).code == 0
            self._written()
            self.counts["manual runs"] += 1
        assert self.live == in_files(self.repo, commit)
        self.waiting = [proposal for proposal in self.waiting if proposal not in merged]
        self.held.clear()
        self.is_disturbed &= commit != self.commits[-1]
