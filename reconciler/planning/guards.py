"""What a plan may not do, judged by the state that it would leave."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import islice

from reconciler.model import routing
from reconciler.model.address import Address
from reconciler.model.errors import Diagnostic
from reconciler.model.graph import MAX_DEPTH, cycles, reachable, too_deep, uses
from reconciler.model.kinds import Node, Skill
from reconciler.model.plan import Change, Plan
from reconciler.model.wording import did_you_mean
from reconciler.planning.diff import Diff


def project_problems(diff: Diff) -> Iterator[Diagnostic]:
    desired, deployments = diff.desired, diff.state.deployments
    former, deployment = desired.project_renamed_from, desired.deployment(deployments)
    if deployment is None:
        return
    if former and former != desired.project and deployment.name != former and former in deployments:
        yield Diagnostic(
            "name-taken",
            f'The project "{former}" cannot be renamed, because "{desired.project}" exists too. '
            "Remove `renamed_from`, or choose another name.",
        )
    if deployment.environment not in (None, desired.environment):
        yield Diagnostic(
            "wrong-environment",
            f'This database holds the project\'s "{deployment.environment}" environment, '
            f'not "{desired.environment or "the default"}". Check --env and --db.',
        )
    if desired.rollback and desired.rollback.newest != deployment.revision:
        message = f"Revision {deployment.revision} was applied meanwhile. Roll back again."
        yield Diagnostic("stale-plan", message)


def name_problems(diff: Diff) -> Iterator[Diagnostic]:
    """A name that a row cannot take, and a misspelling under `forget` that would delete a row."""
    desired = diff.desired
    for address in sorted((diff.unmatched.keys() & desired.resources.keys()) - diff.deleted):
        owner = diff.unmatched[address].owner
        whose = f'of the project "{owner}"' if owner else "that no project owns"
        yield Diagnostic(
            "name-taken",
            f"{address} cannot have that name, because a row {whose} has it now. "
            "Rename or delete that row first.",
            desired.place(address, "name"),
        )
    for address in sorted(desired.forget - diff.state.rows.keys()):
        doomed = (other.name for other in diff.deleted if other.kind == address.kind)
        if advice := did_you_mean(address.name, doomed):
            yield Diagnostic(
                "misspelled-forget",
                f"{address} is under `forget`, but the database does not have it, and the plan "
                f"would delete a row with a similar name.{advice} If not, remove the entry.",
                desired.place(address),
            )


def missing_references(diff: Diff) -> Iterator[Diagnostic]:
    """References to what neither the files nor the database hold. Deleted ones block instead."""
    desired = diff.desired
    used = set()
    for address, spec in desired.resources.items():
        for field, target in spec.references():
            if target in desired.resources:
                continue
            used.add(target)
            if target not in diff.unmatched:
                known = (other.name for other in diff.after if other.kind == target.kind)
                advice = did_you_mean(target.name, known) or _how_to_add(target)
                yield Diagnostic(
                    "unknown-reference",
                    f'{address} uses the {target.kind} "{target.name}", which is neither in these '
                    f"files nor in the database.{advice}",
                    desired.place(address, field, target.name),
                )
    for address in sorted(desired.external - used):
        if address not in diff.unmatched:
            message = f"{address} is `external`, but the database does not have it."
        elif address in diff.deleted:
            message = f"{address} is `external`, but is this project's. List it under `forget` too."
        else:
            continue
        yield Diagnostic("bad-external", message, desired.place(address))


def _how_to_add(target: Address) -> str:
    if target.kind == "function":
        return f" Add functions/{target.name}.py, and deploy it with `wowbits create functions`."
    return f" Define it with `kind: {target.kind}`, or deploy it first."


def problems_with_other_rows(diff: Diff, changes: list[Change]) -> Iterator[Diagnostic]:
    """Faults that show only once the files' resources stand beside those of the database."""
    desired = diff.desired
    written = {c.address for c in changes if c.after and c.address not in diff.matching.disowned}
    parents = {c.address for c in changes if isinstance(c.after, Skill) and c.after.skills}
    skills = sorted(parents & written)
    for cycle in islice(cycles(skills, uses(diff.after)), 1):
        path = " -> ".join(skill.name for skill in cycle)
        here = next((skill for skill in cycle if skill in written), cycle[0])
        message = f"With the skills in the database, skills would form a cycle: {path}."
        yield Diagnostic("cycle", message, desired.place(here, "skills"))
    if any(isinstance(c.after, Node) and c.after.skills for c in changes):
        for top in too_deep(diff.after):
            if not written.isdisjoint(reachable([top], uses(diff.after))):
                message = f"{top} would have more than {MAX_DEPTH} levels of skills below it."
                yield Diagnostic("over-limit", message, desired.place(top, "skills"))
    if broken := written & desired.checkout.broken.keys():
        for user, target in _uses_of(diff, broken):
            fault = desired.checkout.broken[target]
            yield Diagnostic(fault.code, f"{fault.message} {user} uses it.", fault.place)
    agents = {address for address in written if address.kind == "agent"}
    for first, second, message in routing.conflicts(diff.after) if agents else ():
        if ours := next((agent for agent in (second, first) if agent in agents), None):
            other = diff.unmatched.get(first if ours == second else second)
            foreign = other is not None and other.owner != diff.matching.owner
            place = desired.place(ours, "routing")
            yield Diagnostic("routing-conflict", message, place, "warning" if foreign else "error")


def _uses_of(diff: Diff, targets: Collection[Address]) -> Iterator[tuple[Address, Address]]:
    for address, spec in diff.after.items() if targets else ():
        used = [target for _, target in spec.references()]
        if (row := diff.unmatched.get(address)) and row.damage:  # the plan leaves this row as it is
            used += [Address("skill", name) for name in row.damage.stray_links or ()]
        yield from ((address, target) for target in used if target in targets)


def block_deletes(diff: Diff, changes: list[Change]) -> list[Change]:
    users = defaultdict(set)
    for user, target in _uses_of(diff, set(map(diff.renamed, diff.deleted))):
        users[target].add(user)
    return [
        change._replace(blocked=tuple(_reasons(change, users[diff.renamed(change.address)])))
        if change.action == "delete"
        else change
        for change in changes
    ]


def _reasons(change: Change, users: set[Address]) -> Iterator[str]:
    if change.before and change.before.protect:
        yield "It is protected. Apply it with `protect: false` first, then delete it."
    if users:
        names = ", ".join(map(str, sorted(users)))
        yield f"It is still used by {names}. Detach it, keep it, or list it under `forget`."


def block_referred_to(plan: Plan, tables: Mapping[str, str]) -> Plan:
    """Block the deletion of rows that other tables refer to. `tables` names one for each id."""

    def blocked(change: Change) -> Change:
        if change.action != "delete" or (table := tables.get(change.id or "")) is None:
            return change
        user = "Chat history" if table.startswith("chat_") else f'The table "{table}"'
        way = "Keep it with `status: INACTIVE`" if change.address.kind == "agent" else "Keep it"
        reason = f"{user} refers to it. {way}, or list it under `forget`."
        return change._replace(blocked=(*change.blocked, reason))

    return replace(plan, changes=tuple(map(blocked, plan.changes)))
