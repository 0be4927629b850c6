"""Arguments and options that several commands share."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reconciler.model.errors import WowbitsError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class PlanFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


class Format(StrEnum):
    text = "text"
    json = "json"


ProjectPath = Annotated[
    Path | None,
    Argument(
        metavar="[PATH]",
        help="A folder or one YAML file. Default: ./project, this folder, or WOWBITS_ROOT_DIR.",
    ),
]
Db = Annotated[
    str | None,
    Option(
        "--db",
        metavar="URL",
        help="Default: WOWBITS_DB_CONNECTION_STRING, else SQLite at ROOT/data/wowbits.db.",
    ),
]
DbWithoutFallback = Annotated[
    str | None, Option("--db", metavar="URL", help="Default: WOWBITS_DB_CONNECTION_STRING.")
]
Env = Annotated[
    str | None,
    Option(
        "--env",
        metavar="NAME",
        help="Apply this environment's overrides. Default: the one that the database remembers.",
    ),
]
EnvOfFiles = Annotated[  # for a command that takes no environment from a database
    str | None, Option("--env", metavar="NAME", help="Use this environment's overrides.")
]
ProjectName = Annotated[
    str | None,
    Option("--project", metavar="NAME", help="The project, where there is no checkout of it."),
]
FormatOption = Annotated[Format, Option("--format", metavar="FORMAT", help="text or json.")]
PlanFormatOption = Annotated[
    PlanFormat, Option("--format", metavar="FORMAT", help="text, json or markdown.")
]
Strict = Annotated[bool, Option("--strict", help="Treat every warning as an error.")]
Targets = Annotated[
    list[str] | None,
    Option("--target", metavar="ADDRESS", help="Only this and what it needs. May be repeated."),
]
Destroy = Annotated[bool, Option("--destroy", help="Delete all that the project owns.")]
UseApm = Annotated[bool, Option("--use-apm", help="Turn APM on for every tool.")]
RemoveApm = Annotated[bool, Option("--remove-apm", help="Turn APM off for every tool.")]
DetailedExitcode = Annotated[
    bool, Option("--detailed-exitcode", help="Exit with 2 if there are changes.")
]
AutoApprove = Annotated[bool, Option("--auto-approve", help="Do not ask.")]
AllowMassDelete = Annotated[
    bool, Option("--allow-mass-delete", help="Delete most of the project without being asked.")
]
AllowOlderCommit = Annotated[
    bool,
    Option("--allow-older-commit", help="Apply a commit that is older than the deployed one."),
]
UndoRollback = Annotated[
    bool, Option("--undo-rollback", help="Bring back values that a rollback took out.")
]
LockTimeout = Annotated[
    float,
    Option("--lock-timeout", metavar="SECONDS", min=0, help="How long to wait for another apply."),
]


def apm_choice(use: bool, remove: bool) -> bool | None:
    if use and remove:
        raise WowbitsError(
            "--use-apm and --remove-apm cannot be used together. Choose one.", code="usage"
        )
    return True if use else False if remove else None


def moment(text: str | None) -> datetime | None:
    """The time that lies an age back, such as `1d`, or that is written out."""
    if text is None:
        return None
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw])", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: float(age[1])})
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise WowbitsError(
            f'"{text}" is not an age or a time. Write a number with s, m (minutes), h, d or w, '
            "such as 30d, or a time such as 2026-01-31 or 2026-01-31T14:00.",
            code="usage",
        ) from None
