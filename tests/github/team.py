"""A team that works on one project at random, and an oracle that judges each of its deploys.

The oracle shares no code with `reconciler.github` or the planner. It reads the files from Git and
the rows from the database, as {(resource, field): value}, and compares those itself.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from subprocess import CalledProcessError

import yaml

from tests.github.fake import Pull
from tests.github.reading import assert_shown

AGENTS, SKILLS, TOOLS = ("ann", "bob", "cy"), ("sort", "spare"), ("look", "pay")
OTHERS = ("server", "extra", "wiring")  # what else a change can touch
WORDS = ("alpha", "bravo", "delta")  # few, so that old values come back
SECRET = "SHOP_TOKEN"
TEXTS = {}  # each file that was seen, by the digest that the database has of it
GAP = "\n#\n#\n"  # between the parts of a file, so that Git merges edits to two of them


@cache
def parsed(text):
    return yaml.load(text, yaml.CSafeLoader) or {}


def put(repo, name, /, **fields):
    file = repo.root / f"project/{name}.yaml"
    fields = parsed(file.read_text() if file.exists() else "") | fields
    lines = (yaml.safe_dump({key: value}).strip() for key, value in fields.items())
    repo.write(file, GAP.join(lines) + "\n")


def start(repo):
    put(repo, "shop", kind="project", name="shop", environments=overriding(True))
    for name in (*AGENTS, *SKILLS):
        kind, skills = "agent" if name in AGENTS else "skill", ["sort"] * (name == "ann")
        put(repo, name, kind=kind, name=name, instructions="alpha", tools=[], skills=skills)
    constants = f"FIRST = 'a'{GAP}LAST = 'a'{GAP}"
    for name in TOOLS:
        put(repo, name, kind="tool", name=name)
        body = f"def {name}(query: str) -> str:\n    return FIRST + LAST\n"
        repo.write(f"project/functions/{name}.py", f"import os{GAP}{constants}{body}")
    repo.write("project/functions/requirements.txt", "alpha\n")
    put(repo, "server", kind="mcp", name="server", url="https://alpha.example.com")
    put(repo, "crm", kind="tool", name="crm", type="MCP_SERVER", mcp_config_name="server")


def overriding(is_on):
    return {"prod": {"agent.ann": {"instructions": "formal"}} if is_on else {}}


def in_files(repo, tree):
    texts, values = defaultdict(str), {}
    for line in repo.git("grep", "--null", "", tree, "--", "project").split("\n"):
        path, _, text = line.partition("\0")
        texts[path.rpartition("/")[2]] += f"{text}\n"
    for name in TOOLS:
        for file in (f"{name}.py", "requirements.txt"):
            values[name, file] = TEXTS[sha256(texts[file].encode()).hexdigest()] = texts[file]
    values["server", "url"] = parsed(texts["server.yaml"])["url"]
    overrides = parsed(texts["shop.yaml"])["environments"]["prod"]
    for name in (*AGENTS, *SKILLS, "extra"):
        if text := texts[f"{name}.yaml"]:
            values |= _node(parsed(text) | overrides.get(f"agent.{name}", {}))
    return values


def in_database(repo):
    values = {}
    for address, row in repo.specs().items():
        kind, name = address.split(".")
        if kind == "function":
            values |= {(name, file): TEXTS[digest] for file, digest in row["files"].items()}
        elif kind == "mcp":
            values[name, "url"] = row["url"]
        elif kind != "tool":
            values |= _node(row | {"name": name})
    return values


def _node(fields):
    """The agent `extra` is the same resource when it is called `renamed`."""
    name = fields["name"].replace("renamed", "extra")
    lists = {(name, k): tuple(sorted(fields[k])) for k in ("tools", "skills") if fields.get(k)}
    return {(name, key): fields[key] for key in ("name", "instructions")} | lists


def differences(old, new):
    """Each changed value as (place, old, new), and each gain as (agent, "gains", what)."""

    def reach(values, agent):
        holders = (agent, *values.get((agent, "skills"), ()))
        tools = {tool for holder in holders for tool in values.get((holder, "tools"), ())}
        return tools | {SECRET for tool in tools if SECRET in values.get((tool, f"{tool}.py"), "")}

    places = (place for place in old | new if old.get(place) != new.get(place))
    gains = {(a, "gains", tool) for a in AGENTS for tool in reach(new, a) - reach(old, a)}
    return {(place, old.get(place), new.get(place)) for place in places} | gains


def spent_with(place, old, new):
    """Writing one line spends the reviews of all for which this is the same, unless it is None.

    Creating or deleting a resource is one line, for which its name stands, and writes no field.
    """
    if place[1:] == ("name",):
        return frozenset((old, new))
    is_whole = place[1:] == ("instructions",) and None in (old, new)
    return None if old == "gains" or is_whole else place


class Holds:
    """What rollbacks took out, each as (place, value).

    A hold ends by consent, by a revert in Git, or by another new value. A branch that never had
    the value has not reverted it.
    """

    def __init__(self):
        self.certain = set()
        self.allowed = set()  # the product need not hold these, and is not wrong if it does
        self.restored, self.deployed = set(), set()  # what rollbacks and the branch have written
        self.ever = set()  # a rollback of their field may hold them again

    def begin(self, written, last_applied, live):
        """A creation counts as its instructions, and a deletion or a renaming as its name."""
        for place, old, new in (line for line in written if line[1] != "gains"):
            if (place[1], new) != ("name", None) and (place[1], old) != ("instructions", None):
                self.certain.add((place, old))
        self.restored |= {(place, new) for place, _, new in written}
        self.allowed |= {held for held in self.ever if held[0] in {line[0] for line in written}}
        self.ever |= self.certain
        # An edit by hand may have covered what the undone revision wrote.
        self.allowed |= {(place, old) for place, old, _ in differences(last_applied, live)}
        # To the product, `extra` and `renamed` can be two resources.
        self.allowed |= {held for held in self.certain if held[0][0] == "extra"}

    def returned(self, written):
        return {line for line in written if (line[0], line[2]) in self.certain}

    def may_stop(self, lines):
        return any((place, new) in self.certain | self.allowed for place, _, new in lines)

    def consent(self, written):
        self.certain -= {(place, new) for place, _, new in written}

    def branch_deployed(self, before, now, between):
        """`between` gives the files of each commit that the branch has gained, deployed or not."""
        self.certain = {(p, v) for p, v in self.certain if v != now.get(p) == before.get(p)}
        self.deployed |= {*before.items(), *now.items()}
        # Where a rollback took out what an earlier one had restored, the branch may have left it.
        left = self.certain & self.restored & self.deployed
        self.certain -= left
        self.allowed |= left
        for files in between if self.certain else ():
            came_and_went = {(p, v) for p, v in self.certain if files.get(p) == v}
            self.certain -= came_and_went
            self.allowed |= came_and_went


@dataclass
class Proposal:
    pull: Pull
    touches: set
    shown: set = field(default_factory=set)
    is_alone: bool = False  # whether only unrelated merges have happened around its plan
    base: list | None = None  # the commits that its base had, until a later one has been applied


class Team:
    def __init__(self, hub, random, *, against_base):
        self.hub, self.repo, self.random, self.counts = hub, hub.repo, random, Counter()
        self.against_base = against_base
        self.open, self.waiting, self.queued = [], [], []  # waiting: merged, and not yet deployed
        self.holds = Holds()
        self.is_disturbed = False
        self.first = hub.push(start)
        in_files(self.repo, self.first)
        digest = hub.apply("--env", "prod").outputs["digest"]
        assert hub.apply("--env", "prod", "--digest", digest).code == 0
        self.live = self.last_applied = in_database(self.repo)
        self.commits, self.deployed = [], self.first

    def play(self, steps):
        calm = {self.propose: 7, self.merge: 7, self.plan_again: 1, self.run_queued: 1}
        rough = {self.push: 1, self.edit_by_hand: 1, self.apply_from_a_laptop: 1, self.roll_back: 2}
        rough |= {self.stack: 1, self.revert: 1, self.collect_garbage: 0.5}
        rough |= {self.try_a_pull_request: 1.5}
        moves = calm | rough if self.random.random() < 0.7 else calm
        for _ in range(steps):
            self.random.choices(list(moves), list(moves.values()))[0]()
        self.run_queued()
        return self.counts

    def _change(self):
        """A change to the files, and the names of what it touches."""
        pick, word = self.random.choice, self.random.choice(WORDS)
        node, agent, tool = pick((*AGENTS, *SKILLS)), pick(AGENTS), pick(TOOLS)
        tools = self.random.sample((*TOOLS, "crm"), pick((0, 1, 2)))
        skills = self.random.sample(SKILLS, pick((0, 1, 2)))
        constant, is_on = pick(("FIRST", "LAST")), pick((True, False))
        value = pick((repr(word), repr(word), f"os.getenv({SECRET!r})"))

        def edit_code(repo):
            file = repo.root / f"project/functions/{tool}.py"
            file.write_text(re.sub(f"{constant} = .*", f"{constant} = {value}", file.read_text()))

        def add_rename_or_remove(repo):
            if not (file := repo.root / "project/extra.yaml").exists():
                put(repo, "extra", kind="agent", name="extra", instructions=word)
            elif "renamed" in file.read_text() or is_on:
                file.unlink()
            else:
                put(repo, "extra", name="renamed", renamed_from="extra")

        def require(repo):
            repo.write("project/functions/requirements.txt", f"{word}\n")

        return pick(
            [
                (lambda repo: put(repo, node, instructions=word), {node}),
                (lambda repo: put(repo, agent, instructions=word), {agent}),
                (lambda repo: put(repo, node, tools=tools), {node, "wiring"}),
                (lambda repo: put(repo, agent, skills=skills), {agent, "wiring"}),
                (lambda repo: put(repo, "shop", environments=overriding(is_on)), {"ann"}),
                (lambda repo: repo.write("README.md", word), set()),
                (lambda repo: put(repo, "server", url=f"https://{word}.example.com"), {"server"}),
                (edit_code, {tool, "wiring"}),
                (require, {*TOOLS}),
                (add_rename_or_remove, {"extra"}),
            ]
        )

    def propose(self):
        labels = ["undo-rollback"] * (self.random.random() < 0.3)
        self.propose_this(*self._change(), labels=labels)

    def propose_this(self, change, touches, *, labels=(), on=None):
        def work(repo):
            if on:
                repo.git("reset", "--hard", on.pull.head)
            change(repo)

        proposal = Proposal(self.hub.open(work, labels=labels), touches)
        proposal.touches |= on.touches if on else set()
        self.open.append(proposal)
        self._plan(proposal)
        return proposal

    def stack(self):
        """A pull request that is branched from another, and so holds its change too."""
        if self.open:
            self.propose_this(*self._change(), on=self.random.choice(self.open))

    def revert(self):
        """A pull request that takes back the newest merge or push."""

        def restore(repo):
            repo.git(
                "restore",
                "--source",
                [self.first, *self.commits][-2],
                "--staged",
                "--worktree",
                ".",
            )

        if self.commits:
            return self.propose_this(restore, {*AGENTS, *SKILLS, *TOOLS, *OTHERS})
        return None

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
        proposal.base = list(self.commits) if against else None
        if proposal.shown:
            assert_shown(proposal.shown, self.hub.comment(proposal.pull))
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
            self.merge_this(proposal, self.random.choice(("merge", "squash", "rebase")))
            self._run_or_wait()

    def merge_this(self, proposal, how="squash"):
        self.open.remove(proposal)
        if not self.repo.git("rev-list", f"main..{proposal.pull.head}"):
            return  # the branch already has its commits, through one that was stacked on it
        try:
            commit = self.hub.merge(proposal.pull, how)
        except CalledProcessError:  # GitHub refuses this rebase too
            self.repo.git("cherry-pick", "--abort")
            return
        for other in self._related(proposal, self.open + self.waiting):
            other.is_alone = False
        self.waiting.append(proposal)
        self.counts[f"merges by {how}"] += 1
        self._pushed(commit)

    def push(self):
        self._disturb("direct pushes")
        self._pushed(self.hub.push(self._change()[0]))
        self._run_or_wait()

    def _pushed(self, commit):
        self.commits.append(commit)
        self.queued.append(commit)

    def _run_or_wait(self):
        if self.random.random() < 0.7:
            self.run_queued()

    def edit_by_hand(self):
        self._disturb("edits by hand")
        statement = "UPDATE agents SET instructions = :word WHERE name = :name"
        self.repo.sql(statement, word=self.random.choice(WORDS), name=self.random.choice(AGENTS))
        self.live = in_database(self.repo)

    def apply_from_a_laptop(self):
        self.repo.git("switch", "--detach")
        self._change()[0](self.repo)
        self.apply_this(self.repo.commit("In a hurry"))

    def try_a_pull_request(self):
        """Its branch is applied from a laptop, and mostly rolled back."""
        unmerged = [p for p in self.open if self.repo.git("rev-list", f"main..{p.pull.head}")]
        if unmerged and self.apply_this(self.random.choice(unmerged).pull.head):
            if self.random.random() < 0.8:
                self.roll_back()

    def apply_this(self, commit):
        self._disturb("applies from a laptop")
        self.repo.git("switch", "--detach", commit)
        in_files(self.repo, commit)
        self.repo.run("apply", "--auto-approve")
        self.repo.git("switch", "main")
        written = self._written()
        assert not self.holds.returned(written), f"{written} has what was rolled back"
        return written

    def roll_back(self):
        if len(self.repo.ok("history", "--format", "json").json) < 2:
            return
        self._disturb("rollbacks")
        last_applied, run = self.last_applied, self.repo.run("rollback", "--auto-approve")
        written = self._written()
        assert not self.holds.returned(written), f"{written} has what was rolled back"
        if run.code:
            assert "[undoes-rollback]" in run.err and not written, run.err
            self.counts["rollbacks that needed consent"] += 1
            self.repo.ok("rollback", "--auto-approve", "--undo-rollback")
            self.holds.consent(written := self._written())
        self.holds.begin(written, last_applied, self.live)

    def collect_garbage(self):
        self.counts["runs of gc"] += 1
        self.repo.ok("gc", "--keep", self.random.choice((1, 2)))
        for proposal in self.open + self.waiting:
            proposal.is_alone = False

    def _disturb(self, kind):
        self.counts[kind] += 1
        self.is_disturbed = True
        for proposal in self.open + self.waiting:
            proposal.is_alone = False

    def _written(self, commit=None):
        """What an apply or a rollback has just changed. No older review of those fields holds.

        A plan against the base is older only once a commit that its base lacked has been applied.
        """
        before, self.live = self.live, in_database(self.repo)
        written = differences(before, self.live)
        if written:
            self.last_applied = self.live
        places = {spent_with(*line) for line in written} - {None}
        for proposal in self.open + self.waiting:
            if written and commit and commit not in (proposal.base or ()):
                proposal.base = None
            if proposal.base is None:
                proposal.shown = {x for x in proposal.shown if spent_with(*x) not in places}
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
        files = in_files(self.repo, commit)
        is_calm &= not self.holds.may_stop(differences(self.live, files))
        run = self.hub.apply(commit=commit)
        written = self._written(commit)
        assert written <= shown, f"{written - shown} was in no plan\n{run.log}"
        returned = self.holds.returned(written)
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
            self._written(commit)
            self.counts["manual runs"] += 1
        assert self.live == files
        self.waiting = [proposal for proposal in self.waiting if proposal not in merged]
        gained = self.repo.git("rev-list", f"{self.deployed}..{commit}").split()
        between = (in_files(self.repo, other) for other in gained)
        self.holds.branch_deployed(in_files(self.repo, self.deployed), files, between)
        self.counts["holds that outlasted a deploy"] += len(self.holds.certain)
        self.deployed, self.last_applied = commit, files
        self.is_disturbed &= commit != self.commits[-1]
