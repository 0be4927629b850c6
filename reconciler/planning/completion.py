"""Fills in what the files leave to the database: `${keep}`, APM, descriptions and ignored files.

The result asks for the same when it is completed again, which is what a saved plan relies on.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from reconciler.model.address import Address
from reconciler.model.desired import Desired
from reconciler.model.errors import Diagnostic, WowbitsError, did_you_mean, only_warnings, warning
from reconciler.model.fields import value_at
from reconciler.model.graph import reachable, uses
from reconciler.model.secrets import KEEP, replaced, settings
from reconciler.model.specs import FieldPath, Spec, is_active_weni, make_spec, same
from reconciler.model.state import State
from reconciler.planning.matching import Matching


def targeted(desired: Desired, targets: Collection[Address]) -> Desired:
    """A partial run of the targets and of what they need."""
    for target in targets:
        if target not in desired.resources and target not in desired.forget:
            advice = did_you_mean(str(target), map(str, desired.resources))
            raise WowbitsError(
                f"The target {target} is not defined in the files."
                + (advice or " A targeted run never deletes.")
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


def destroyed(desired: Desired) -> Desired:
    if desired.project is None or not desired.whole:
        raise WowbitsError(
            "Only a whole project with a `kind: project` owns anything, so only that can be "
            "destroyed."
        )
    return replace(desired, resources={}, renamed_from={}, external=frozenset())


def complete(desired: Desired, state: State) -> Desired:
    checkout = desired.checkout
    present = {address for address in checkout.if_missing if address in state.rows}
    problems = [*checkout.warnings]
    for address in sorted(present):
        if state.rows[address].spec["files"] != desired.resources.get(address, {}).get("files"):
            message = (
                f"{address} differs in the database. A single file leaves it; plan the folder."
            )
            problems.append(warning(message, desired.place(address)))
    wanted = {a: spec for a, spec in desired.resources.items() if a not in present}
    matching = Matching(replace(desired, resources=wanted), state)
    exempt = _exempt_from_apm(desired, problems)
    sources = {**desired.sources}
    for address, spec in wanted.items():
        row, record = matching.row(address), matching.vanished.get(address)
        if row and address in checkout.undescribed and not _is_described(address, spec):
            if not (row.record and row.record.source == sources[address]):
                spec = spec | {"description": row.spec["description"]}
                del sources[address]  # it stays the other file's
        stored = row.spec if row else record.spec if record else None
        if address.kind == "tool":
            kept = desired.apm is None or address in exempt
            apm = bool(stored and stored["apm"]) if kept else desired.apm
            spec = spec if spec["apm"] == apm else spec | {"apm": apm}
        if address.kind == "function":
            spec = _complete_function(desired, address, spec, stored)
        else:
            spec = _with_kept_secrets(desired, address, spec, stored, problems)
        wanted[address] = stored if stored and same(stored, spec) else spec
    checkout = replace(
        checkout, if_missing=frozenset(), undescribed=frozenset(), warnings=only_warnings(problems)
    )
    return replace(desired, resources=wanted, sources=sources, checkout=checkout)


def _is_described(address: Address, spec: Spec) -> bool:
    return bool(spec["description"] != make_spec(address, {})["description"])


def _exempt_from_apm(desired: Desired, problems: list[Diagnostic]) -> set[Address]:
    exempt: set[Address] = set()
    for address, spec in desired.resources.items() if desired.apm is not None else ():
        if address.kind == "agent" and is_active_weni(spec):
            exempt.update(Address("tool", name) for name in spec["tools"])
            message = f"{address} is an active agent, so it ignores the APM flags."
            problems.append(warning(message, desired.place(address)))
    return exempt


def _complete_function(desired: Desired, address: Address, spec: Spec, stored: Spec | None) -> Spec:
    if spec["protect"] == KEEP:
        spec = spec | {"protect": bool(stored and stored["protect"])}
    if not stored or not stored["private_files"]:
        return spec
    absent = {
        path: stored["files"][path]
        for path in stored["private_files"]
        if path not in spec["files"] and desired.checkout.keeps_file(address, path)
    }
    private = sorted([*spec["private_files"], *absent])
    return spec | {"files": spec["files"] | absent, "private_files": private}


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
        problems.append(Diagnostic(message, desired.place(address, *path)))
        return value

    for path, value in list(settings(address.kind, spec)):
        spec = replaced(spec, path, kept(value, value_at(stored, path), path))
    return spec
