"""`doctor`."""

from typing import TYPE_CHECKING, Any

from typer import Exit

from reconciler.cli import options, output
from reconciler.cli.options import Format
from reconciler.model.wording import first_few

if TYPE_CHECKING:
    from reconciler.doctor.checkup import Checkup


def doctor(
    path: options.ProjectPath = None,
    db: options.Db = None,
    env: options.Env = None,
    format: options.FormatOption = Format.text,
) -> None:
    """List the variables that the project needs, and check the database. It prints no value.

    Example: wowbits doctor --env prod
    """
    from reconciler.doctor.checkup import check
    from reconciler.loading.discovery import find_scope
    from reconciler.render.json_plan import to_json

    checkup = check(find_scope(path), db, env)
    if format is Format.json:
        output.write(to_json(_data(checkup)))
    else:
        _show(checkup)
    output.report(dict.fromkeys(checkup.problems))
    if not checkup.is_healthy:
        raise Exit(1)


def _data(checkup: "Checkup") -> dict[str, Any]:
    return {
        "ok": checkup.is_healthy,
        "database": checkup.database,
        "schema_version": checkup.schema_version,
        "lacking_rights": checkup.lacking,
        "environment": checkup.environment,
        "variables": [
            {"names": names, "set": is_set, "required": required, "needed_by": [*map(str, users)]}
            for names, is_set, required, users in checkup.variables
        ],
    }


def _show(checkup: "Checkup") -> None:
    from reconciler.render.text import heading

    facts = [("Database", checkup.database or "cannot be used")]
    if checkup.database:
        facts.append(("Tables", _tables(checkup)))
    for duty, lacking in checkup.lacking.items():
        rights = f"lacks {first_few(lacking, 3)}" if lacking else "has the rights"
        facts.append(("Role", f"for {duty}: {rights}"))
    output.write(heading(facts) + "\n")
    rows = [
        (
            " or ".join(names),
            "set" if is_set else "NOT SET" if required else "not set (may be optional)",
            first_few(list(map(str, users)), 3),
        )
        for names, is_set, required, users in checkup.variables
    ]
    if rows:
        output.table(("Variable", "State", "Needed by"), rows)
    if checkup.lacks_variables:
        output.write("\nExport what is not set, or add it to the project's .env.\n")


def _tables(checkup: "Checkup") -> str:
    if checkup.schema_version is None:
        return "none of ours yet; the first apply creates them"
    later = "up to date" if checkup.is_migrated else "which the next apply will migrate"
    return f"version {checkup.schema_version}, {later}"
