"""A reviewed plan as a file. It holds code and secrets, so only its owner may read it."""

import base64
import json
import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reconciler.deploy.branch import Branch
from reconciler.deploy.provenance import actor, provenance_of
from reconciler.model.data import to_data
from reconciler.model.desired import Desired
from reconciler.model.digests import digest
from reconciler.model.errors import WowbitsError
from reconciler.model.history import Provenance
from reconciler.model.kinds import files_of, parse_address
from reconciler.model.plan import Plan
from reconciler.model.secrets import SAVED_PLAN_START
from reconciler.planning.review import Reviewed, fingerprints
from reconciler.store import forms
from reconciler.store.database import Database
from reconciler.store.location import locate

_PLAIN = ("project", "whole", "environment", "apm", "project_renamed_from", "adopts")
_BY_ADDRESS = ("renamed_from", "sources")
_ADDRESSES = ("external", "forget")


@dataclass(frozen=True)
class SavedPlan:
    reviewed: Reviewed
    provenance: Provenance
    root: Path
    database: str
    destroy: bool
    version: int

    def check_target(self, database: Database, project: str | None, env: str | None) -> None:
        """Refuse a database, project or environment other than the one that was planned for."""
        desired = self.reviewed.desired
        if project != desired.project:
            made_for = f'another project, "{desired.project or "(unnamed)"}"'
        elif env not in (None, desired.environment):
            made_for = f'another environment, "{desired.environment or "the default"}"'
        elif self.database not in _database_digests(database, self.version):
            made_for = f"another database than {database.location}"
        else:
            return
        raise WowbitsError(
            f"This plan was made for {made_for}. Nothing was changed.", code="wrong-target"
        )


def remove_earlier(file: Path) -> None:
    """Remove an earlier plan, so that it cannot pass for one that then fails. Spare other files."""
    if not file.parent.is_dir():
        raise WowbitsError(
            f"There is no folder {file.parent} to save the plan in.", code="no-such-path"
        )
    if file.exists():
        if not file.is_file() or _start_of(file) not in (b"", SAVED_PLAN_START):
            raise WowbitsError(
                f"{file} is not a saved plan, so --out will not replace it.", code="file-exists"
            )
        file.unlink()


def _start_of(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(len(SAVED_PLAN_START))


def save(file: Path, plan: Plan, database: Database, root: Path, *, destroy: bool) -> None:
    desired, provenance = plan.desired, provenance_of(root, plan.desired)
    new = files_of(change.after for change in plan.changes) - files_of(
        change.before for change in plan.changes
    )
    body = {
        "database": _database_digests(database, forms.VERSION)[0],
        "root": str(root),
        "destroy": destroy,
        "fingerprints": fingerprints(plan),
        "commit": [provenance.commit, provenance.dirty, provenance.shallow, provenance.time],
        "subject": provenance.subject,
        "on_default_branch": Branch(desired, provenance).is_tip,
        "ancestors": sorted(provenance.ancestors),
        "contents": {
            key: base64.b64encode(desired.contents[key]).decode()
            for key in new & desired.contents.keys()
        },
        "resources": {str(a): to_data(spec) for a, spec in desired.resources.items()},
        **{key: getattr(desired, key) for key in _PLAIN},
        **{key: {str(a): v for a, v in getattr(desired, key).items()} for key in _BY_ADDRESS},
        **{key: sorted(map(str, getattr(desired, key))) for key in _ADDRESSES},
    }
    text = json.dumps({"format_version": forms.VERSION, "checksum": digest(body), "plan": body})
    descriptor, temporary = tempfile.mkstemp(dir=file.parent)  # has mode 600 from the start
    try:
        with os.fdopen(descriptor, "wb") as opened:
            opened.write(SAVED_PLAN_START + text.removeprefix("{").encode())
        os.replace(temporary, file)
    finally:
        Path(temporary).unlink(missing_ok=True)


def command(file: Path, plan: Plan, path: Path | None, db: str | None) -> str:
    """The command that carries a saved plan out. It never repeats a password."""
    words = ["wowbits", "apply", *([str(path)] if path else []), "--plan", str(file)]
    words += ["--allow-mass-delete"] * plan.is_mass_delete
    words += ["--undo-rollback"] * bool(plan.undone_rollbacks)
    if db and locate(db, None).has_password:
        return f"{shlex.join(words)} (and the same --db as here)"
    return shlex.join([*words, "--db", db] if db else words)


def load(file: Path) -> SavedPlan:
    body, version = _verified(file)
    stored = ((parse_address(text), data) for text, data in body["resources"].items())
    arguments = {
        "resources": {a: forms.open_spec(a.kind, data, version) for a, data in stored},
        **{key: body[key] for key in _PLAIN if key in body},
        **{key: {parse_address(a): v for a, v in body[key].items()} for key in _BY_ADDRESS},
        **{key: frozenset(map(parse_address, body[key])) for key in _ADDRESSES},
        "contents": {key: base64.b64decode(text) for key, text in body["contents"].items()},
    }
    commit, dirty, shallow, time = body["commit"]
    return SavedPlan(
        Reviewed(Desired(**arguments), body["fingerprints"]),
        Provenance(
            actor(),
            commit,
            dirty,
            frozenset(body["ancestors"]),
            shallow,
            time,
            body.get("subject"),
            root=Path(body["root"]),
            on_default_branch=body.get("on_default_branch", False),
        ),
        Path(body["root"]),
        body["database"],
        body["destroy"],
        version,
    )


def _verified(file: Path) -> tuple[Any, int]:
    try:
        saved = json.loads(file.read_bytes())
        if saved["format_version"] > forms.VERSION:
            message = f"{file} was saved by a newer wowbits. Upgrade, or plan again."
            raise WowbitsError(message, code=forms.NewerForm.code)
        if saved["format_version"] >= 1 and digest(saved["plan"]) == saved["checksum"]:
            return saved["plan"], saved["format_version"]
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise WowbitsError(
        f"{file} is damaged, or is not from `wowbits plan --out`. Plan again.", code="damaged-plan"
    )


def _database_digests(database: Database, version: int) -> list[str]:
    """How a saved plan may name this database."""
    with database.snapshot() as transaction:
        identities = [database.identity(transaction)]
    if version == 1:  # which took any dot in a role's name for the start of a Supabase project
        identities.append(identities[0] + (database.location.url.username or "").partition(".")[2])
    return list(map(digest, identities))
