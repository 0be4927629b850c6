"""The `wowbits` command: its tree of subcommands, and how an error ends it."""

import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, NoReturn

import typer

from reconciler.cli import (
    agents,
    chat,
    cleanup,
    compatibility,
    deploying,
    dev,
    doctor,
    evals,
    functions,
    github,
    history,
    inspecting,
    output,
    runs,
    starting,
    syncing,
)
from reconciler.cli.help_text import Command, CommandGroup
from reconciler.model.errors import Diagnostic, WowbitsError

# These build millions of objects and keep them to their end, so collecting garbage is wasted.
_ENDING_SOON = {"validate", "plan", "apply", "rollback", "github", "create", "project", "export"}

app = typer.Typer(
    name="wowbits",
    cls=CommandGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they would print local variables, and so secrets
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        output.write(f"wowbits {version('wowbits-reconciler')}\n")
        raise typer.Exit


@app.callback()
def wowbits(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """GitOps for AI agents: keep them in Git, review the plan, and apply it in one transaction.

    Example: wowbits plan
    """


def _panel(title: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(cls=Command, rich_help_panel=title)(command)


def _group(title: str, name: str, summary: str, **commands: Callable[..., None]) -> None:
    group = typer.Typer(cls=CommandGroup, no_args_is_help=True, help=summary)
    for word, command in commands.items():
        group.command(word.replace("_", "-"), cls=Command)(command)
    app.add_typer(group, name=name, rich_help_panel=title)


_panel("Set up", starting.setup, doctor.doctor, starting.grants)
_panel("Write and try", deploying.validate, dev.dev, functions.test)
app.command("eval", cls=evals.EvalCommand, rich_help_panel="Write and try")(evals.evaluate)
_panel("Deploy", deploying.plan, deploying.apply, syncing.sync)
_group(
    "Deploy",
    "github",
    "Plan, apply, evaluate and watch for drift in GitHub Actions.",
    plan=github.plan,
    apply=github.apply,
    drift=github.drift,
    eval=github.evaluate,
    eval_comment=github.eval_comment,
)
_panel("Run", agents.serve, functions.prepare, chat.chat, functions.call, functions.trigger)
_group("Run", "run", "Serve one agent, with a web UI.", agent=agents.run_agent)
_panel("See what is live", syncing.status, history.history, runs.runs, runs.stats)
app.command("list", cls=Command, rich_help_panel="See what is live")(inspecting.list_resources)
_panel("See what is live", inspecting.show, inspecting.graph, inspecting.export)
_panel("Recover and tidy", history.rollback, syncing.suspend, syncing.resume, cleanup.gc)
_group(
    "As in WowBits and Weni",
    "create",
    "Deploy functions or one agent.",
    functions=compatibility.create_functions,
    agent=compatibility.create_agent,
)
_group("As in WowBits and Weni", "project", "Deploy one definition file.", push=compatibility.push)


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status: 2 means changes, so no error may use it."""
    try:
        return app(list(arguments), prog_name="wowbits", standalone_mode=False) or 0
    except WowbitsError as error:
        output.report(error.diagnostics)
    except typer.TyperException as error:
        _report_usage(error)
    except (typer.Abort, KeyboardInterrupt):
        output.tell("Interrupted.")
    except BrokenPipeError:  # the reader has gone, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        output.report([Diagnostic("file-system", cause)])
    except UnicodeEncodeError as error:  # as a path with accents gives in the C locale
        cause = f"A name cannot be written in {error.encoding}. Use UTF-8 names and PYTHONUTF8=1."
        output.report([Diagnostic("not-utf8", cause)])
    return 1


def _report_usage(error: typer.TyperException) -> None:
    from reconciler.model.secrets import mask_urls

    if message := error.format_message():  # without one, the help has been printed instead
        output.report([Diagnostic("usage", f"{mask_urls(message)} See --help.")])


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if _ENDING_SOON.intersection(sys.argv[1:2]):
        gc.disable()
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
