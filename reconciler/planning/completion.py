"""Fills in what the files leave to the database: `${keep}`, APM, descriptions and ignored files.

Completing the result again changes nothing, which is what a saved plan relies on.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from msgspec import structs

from reconciler.model.address import Address
from reconciler.model.data import differs_at, to_data, value_at
from reconciler.model.desired import Desired, MissingFiles
from reconciler.model.errors import Diagnostic, WowbitsError, raise_errors, warning
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Agent, Function, Spec, Tool, files_of, of_type
from reconciler.model.kinds.spec import FieldPath, same
from reconciler.model.plan import has_apm
from reconciler.model.secrets.names import KEEP
from reconciler.model.state import State
from reconciler.model.wording import did_you_mean
from reconciler.planning.matching import Matching


def only_targets(desired: Desired, targets: Collection[Address]) -> Desired:
    """A partial run of the targets and of what they need."""
    for target in targets:
        if target not in desired.resources and target not in desired.forget:
            advice = did_you_mean(str(target), map(str, desired.resources))
            raise WowbitsError(
                f"The target {target} is not defined in the files."
                + (advice or " A targeted run never deletes."),
                code="unknown-target",
            )
    needed = reachable(targets, uses(desired.resources))
    return replace(
        desired,
        whole=False,
        resources={a: spec for a, spec in desired.resources.items() if a in needed},
        renamed_from={a: name for a, name in desired.renamed_from.items() if a in needed},
        external=desired.external & needed,
        forget=desired.forget & set(targets),
    )


def for_destroy(desired: Desired) -> Desired:
    if desired.project is None or not desired.whole:
        raise WowbitsError(
            "Only a whole project with a `kind: project` owns anything, so only that can be "
            "destroyed.",
            code="nothing-owned",
        )
    return replace(desired, resources={}, renamed_from={}, external=frozenset())


def complete(
    desired: Desired, state: State, missing: MissingFiles, *, has_database: bool
) -> Matching:
    """The completed state, matched to the rows.

    Without a database nothing is known of stored secrets, so `${keep}` stays as it is.
    """
    checkout = desired.checkout
    present = {address for address in checkout.if_missing if address in state.rows}
    problems = [*checkout.warnings, *_left_as_stored(desired, state, present)]
    wanted = {a: spec for a, spec in desired.resources.items() if a not in present}
    matching = Matching(replace(desired, resources=wanted), state)
    exempt = _exempt_from_apm(desired, problems)
    sources = {**desired.sources}
    for address, spec in wanted.items():
        row = matching.rows.get(address)
        last = row or matching.vanished.get(address)
        stored = last.spec if last else None
        if row and address in checkout.undescribed and not _is_described(address, spec):
            if not (row.record and row.record.source == sources[address]):
                spec = spec.with_value(("description",), to_data(row.spec)["description"])
                del sources[address]  # the file that describes it remains its source
        if stored and address in checkout.keeps_protect:
            spec = spec.with_value(("protect",), stored.protect)
        if isinstance(spec, Tool):
            apm = has_apm(stored) if desired.apm is None or address in exempt else desired.apm
            spec = spec if spec.apm == apm else spec.with_value(("apm",), apm)
        if isinstance(spec, Function) and isinstance(stored, Function) and stored.private_files:
            spec = _with_kept_files(address, spec, stored, missing)
        if has_database and any(spec.settings()):
            spec = _with_kept_secrets(desired, address, spec, stored, problems)
        wanted[address] = stored if stored and same(stored, spec) else spec
    settled: frozenset[Address] = frozenset()
    checkout = replace(
        checkout,
        if_missing=settled,
        undescribed=settled,
        keeps_protect=settled,
        warnings=raise_errors(problems),
    )
    completed = replace(desired, resources=wanted, sources=sources, checkout=checkout)
    return matching.with_specs(completed)


def _left_as_stored(desired: Desired, state: State, present: set[Address]) -> Iterator[Diagnostic]:
    for address in sorted(present):
        spec = desired.resources.get(address)
        if spec is None or files_of([state.specs[address]]) != files_of([spec]):
            message = (
                f"{address} differs in the database, and a run of a single file leaves it as it "
                "is. To update it, plan the folder."
            )
            yield warning("left-as-stored", message, desired.place(address))


def _is_described(address: Address, spec: Spec) -> bool:
    default = spec.from_fields(address.name, {})
    return differs_at(to_data(spec), to_data(default), ("description",))


def _exempt_from_apm(desired: Desired, problems: list[Diagnostic]) -> set[Address]:
    exempt: set[Address] = set()
    for address, agent in of_type(Agent, desired.resources) if desired.apm is not None else ():
        if agent.has_rules:
            exempt.update(Address("tool", name) for name in agent.tools)
            message = f"{address} has Weni rules, so it ignores the APM flags."
            problems.append(warning("apm-ignored", message, desired.place(address)))
    return exempt


def _with_kept_files(
    address: Address, function: Function, stored: Function, missing: MissingFiles
) -> Function:
    absent = {
        path: stored.files[path]
        for path in stored.private_files
        if path not in function.files and (address, path) in missing.kept
    }
    private = tuple(sorted([*function.private_files, *absent]))
    return structs.replace(function, files=function.files | absent, private_files=private)


def _with_kept_secrets(
    desired: Desired, address: Address, spec: Spec, stored: Spec | None, problems: list[Diagnostic]
) -> Spec:
    def kept(value: Any, old: Any, path: FieldPath) -> Any:
        if isinstance(value, dict):
            return {k: kept(item, value_at(old, (k,)), (*path, k)) for k, item in value.items()}
        if isinstance(value, list):
            # Items are told apart by position alone, so a list of another length has no match.
            olds = old if isinstance(old, list) and len(old) == len(value) else [None] * len(value)
            return [kept(item, was, path) for item, was in zip(value, olds, strict=True)]
        if not isinstance(value, str) or KEEP not in value:
            return value
        if value != KEEP:
            fault = "must be the whole value"
        elif old in (None, ""):
            fault = "has no stored value to keep. Write the value, or ${env:NAME}"
        else:
            return old
        message = f"{KEEP} in `{'.'.join(path)}` of {address} {fault}."
        problems.append(Diagnostic("bad-keep", message, desired.place(address, *path)))
        return value

    for path, value, *_ in spec.settings():
        old = value_at(to_data(stored), path) if stored else None
        spec = spec.with_value(path, kept(value, old, path))
    return spec
