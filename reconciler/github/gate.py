"""Whether a plan holds only what was shown on merged pull requests. Nothing here does I/O."""

from collections.abc import Iterator, Sequence

from reconciler.github.merges import Merges
from reconciler.github.record import Record, unshown_gains, unshown_overwrites, unshown_steps
from reconciler.model.history import Revision
from reconciler.model.plan import Plan
from reconciler.model.wording import plural

_UNNAMED = (
    "Unnamed projects in one database share the record of which commits are deployed. If this is "
    "not the only one, give each a name in a `kind: project` document."
)


def is_reviewed(plan: Plan, unlabelled: Plan, merges: Merges) -> bool:
    """Whether one pull request showed the whole plan.

    `unlabelled` is without the APM label of a merge that waits, which no later plan knows of.
    """
    return not plan.changes or any(
        record.digest == plan.digest or (record.apm is None and record.digest == unlabelled.digest)
        for merged in merges.pulls
        if (record := merged.record)
    )


def objections(
    plan: Plan,
    merges: Merges,
    overtaking: Merges,
    newest: Revision | None,
    database: str,
    *,
    dirty: bool,
) -> list[str]:
    """Why a plan that nobody saw as a whole may not be applied.

    It passes when all that it is made from was seen: the commits, whatever has happened to the
    database apart from our own applies, each field it changes, and all that agents gain.

    `merges` came since the last apply, and `newest` is the project's newest revision. `overtaking`
    came before that apply, but after one of `merges` was planned. Having been applied does not
    clear those, as a change can lie unused until a later one brings it into play.
    """
    shown = merges.shown(database)
    causes = [
        *_unreviewed_commits(merges, database),
        *_unreviewed_commits(overtaking, database),
        *_unshown_revision(newest, shown),
        *_unshown_overwrites(plan, shown),
    ]
    if dirty:
        causes.append("An earlier step of this job changed the project's files.")
    if causes:
        return causes
    effects = list(_unshown_effects(plan, [*shown, *overtaking.shown(database)]))
    return [_UNNAMED, *effects] if effects and plan.desired.project is None else effects


def _unreviewed_commits(merges: Merges, database: str) -> Iterator[str]:
    for commit in merges.pushed:
        yield f"Commit {commit[:10]} changed the project outside a pull request."
    for merged in (merged for merged in merges.pulls if merged.touches):
        name, record = f"Pull request #{merged.pull.number}", merged.record
        if record is None:
            yield f"{name} changed the project, and has no plan."
        elif record.head != merged.pull.head:
            yield f"{name} was planned at {record.head[:10]}, not at its last commit."
        elif record.base != merged.pull.base:
            yield f"{name} was planned for a merge into {record.base}."
        elif record.database != database:
            yield f"{name} was planned against another database."
    if merges.unchecked:
        yield f"The project has {plural(merges.unchecked, 'older commit')}, too many to check."


def _unshown_revision(newest: Revision | None, shown: Sequence[Record]) -> Iterator[str]:
    """Each of our applies makes the whole project match, so what came before one cannot matter."""
    if newest is None or newest.origin == "github":
        return
    if all(record.revision != newest.number for record in shown):
        deed = "applied from elsewhere" if newest.restores is None else "a rollback"
        yield (
            f"Revision {newest.number} was {deed}, by {newest.actor}. This may undo it, and no "
            "merged pull request was planned after it."
        )


def _unshown_overwrites(plan: Plan, shown: Sequence[Record]) -> Iterator[str]:
    for change, *_ in unshown_overwrites(plan, shown):
        if change.drifted:
            yield f"{change.address} was changed by hand, in a way that no pull request showed."
        else:
            yield f"{change.address} would take over a row that no pull request showed as it is."


def _unshown_effects(plan: Plan, shown: Sequence[Record]) -> Iterator[str]:
    """Pull requests can add up to more than their plans, as when one undoes an undeployed one."""
    for change, name, _ in unshown_steps(plan, shown):
        step = name if name == change.action else f"a change to `{name}`"
        yield f"No merged pull request showed this for {change.address}: {step}."
    for agent, name, _ in unshown_gains(plan, shown):
        yield f"{agent} would gain {name}, which no merged pull request showed for any agent."
