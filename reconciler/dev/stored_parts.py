"""What the files leave to a database: external resources, and values written as `${keep}`."""

from dataclasses import replace

from reconciler.model.address import Address
from reconciler.model.desired import Desired, MissingFiles
from reconciler.model.digests import canonical
from reconciler.model.errors import WowbitsError, warning
from reconciler.model.grants import variable_name
from reconciler.model.graph import reachable, uses
from reconciler.model.kinds import Connector, files_of, of_type
from reconciler.model.release import Release
from reconciler.model.secrets import KEEP
from reconciler.planning.completion import complete
from reconciler.store.contents import read_contents
from reconciler.store.database import Database
from reconciler.store.reader import read_state

_FROM_A_DATABASE = "--db URL to read it from a database"


def with_stored_parts(desired: Desired, database: Database) -> Desired:
    """The files as an apply would complete them, and all they use of the rest. It only reads."""
    with database.snapshot() as transaction:
        state = read_state(transaction)
        whole = replace(desired.checkout, if_missing=frozenset())  # the files win in every case
        desired = replace(desired, checkout=whole, apm=False)
        desired = complete(desired, state, MissingFiles(), has_database=True).desired
        specs = {**state.specs, **desired.resources}
        used = reachable([*desired.resources, *desired.external], uses(specs))
        stored = {a: specs[a] for a in used - desired.resources.keys() if a in specs}
        contents = read_contents(transaction, files_of(stored.values()))
    return replace(
        desired,
        resources={**stored, **desired.resources},
        contents={**contents, **desired.contents},
    )


def without_kept_variables(desired: Desired) -> Desired:
    """A connector's kept setting is left out, so that a variable of that name can stand in."""
    specs, warnings = dict(desired.resources), list(desired.checkout.warnings)
    for address, connector in of_type(Connector, desired.resources):
        config = connector.config if isinstance(connector.config, dict) else {}
        if kept := [key for key, value in config.items() if KEEP in canonical(value)]:
            known = {key: value for key, value in config.items() if key not in kept}
            specs[address] = connector.with_value(("config",), known)
        for key in kept:
            message = (
                f"`{key}` of {address} is {KEEP}, so functions get "
                f"{variable_name(address.name, key)} only if the environment or .env sets it."
            )
            warnings.append(warning("kept-value", message, desired.place(address, "config", key)))
    checkout = replace(desired.checkout, warnings=tuple(warnings))
    return replace(desired, resources=specs, checkout=checkout)


def check_complete(release: Release, agent: Address) -> None:
    """Raises `WowbitsError` if the agent would have to run without something that it uses."""
    for address in sorted(reachable([agent], uses(release.specs))):
        if address not in release.specs:
            raise WowbitsError(
                f"{agent} uses {address}, which the files do not define. Pass {_FROM_A_DATABASE} "
                "that has it.",
                code="needs-database",
            )
        for setting in release.specs[address].settings():
            if KEEP in canonical(setting.value):
                raise WowbitsError(
                    f"{agent} needs a value that is {KEEP} in `{'.'.join(setting.path)}` of "
                    f"{address}. Write ${{env:NAME}} there, or pass {_FROM_A_DATABASE}.",
                    code="needs-database",
                )
