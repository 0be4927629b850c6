"""A virtual environment for each set of requirements, built by uv and kept in a cache."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from reconciler.model.digests import digest
from reconciler.model.errors import WowbitsError
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.requirements import read_requirements
from reconciler.runtime.functions.tools import RunnableFunction

INSTALL_TIMEOUT = 900.0

_PINNED = (
    "The versions are those that were first installed for these requirements. "
    "To choose them anew, change a line of the requirements."
)


class VirtualEnvironments:
    def __init__(
        self, folder: Path, warn: Callable[[str], None], progress: Callable[[str], None]
    ) -> None:
        self._folder = folder
        self._warn_once = cache(warn)
        self._progress = progress
        self._building: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def python(
        self, function: RunnableFunction, source: Path, *, toolkit: bool, environ: Mapping[str, str]
    ) -> Path:
        """An interpreter that has the requirements of the function unpacked at `source`.

        It has the versions that are on record for them. The first server to install them puts
        its versions on record, so nothing is recorded that could not be installed.
        """
        if function.inherits_packages and not toolkit:
            return Path(sys.executable)
        wanted = read_requirements(source, function.spec.files, toolkit=toolkit)
        key = digest([sys.version, sys.base_prefix, wanted.lines, wanted.local or False])[:32]
        cwd = source if wanted.may_name_a_file else self._folder

        async def built(pins: str | None) -> Path:
            target = self._folder / key
            if pins is not None and pins != await asyncio.to_thread(_pins_in, target):
                target = self._folder / digest([key, pins])[:32]
            if not target.exists():
                if wanted.arguments:
                    self._progress(f"Installing the requirements of function.{function.name}...")
                await _build(target, wanted.arguments, pins, cwd, environ)
            return target

        async with self._building[key]:
            record = function.resolutions if wanted.arguments else None
            pins = await self._ask(record.read, wanted.digest) if record else None
            if record and pins is None:
                ours = await asyncio.to_thread(_pins_in, await built(None))
                pins = await self._ask(record.keep, wanted.digest, ours or "")
            return await built(pins) / "bin" / "python"

    async def _ask(self, question: Callable[..., str | None], *arguments: str) -> str | None:
        """A function runs even if the record of versions cannot be used."""
        try:
            return await asyncio.to_thread(question, *arguments)
        except WowbitsError:
            self._warn_once(
                "The versions of the functions' packages cannot be kept in the database, so "
                "another server may run other versions. `wowbits apply` creates the table "
                "reconciler_resolutions, and this role needs SELECT and INSERT on it."
            )
            return None


def _pins_in(environment: Path) -> str | None:
    """Names and versions alone. A package from a file or a URL is whatever that holds."""
    if not environment.exists():
        return None
    installed = distributions(path=list(map(str, environment.glob("lib/*/site-packages"))))
    from_index = (each.metadata for each in installed if not each.read_text("direct_url.json"))
    return "".join(sorted(f"{each['Name'].lower()}=={each['Version']}\n" for each in from_index))


async def _build(
    target: Path, wanted: list[str], pins: str | None, cwd: Path, environ: Mapping[str, str]
) -> None:
    """Build in a temporary folder and rename it, so that no process finds half an environment."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="building-", dir=target.parent) as scratch:
        built = Path(scratch, "environment")
        create = ["venv", "--no-project", "--relocatable", "--python", sys.executable, str(built)]
        await _uv(create, target.parent, environ)
        if wanted:
            install = ["pip", "install", "--no-editable", "--python", str(built), *wanted]
            if pins:
                Path(scratch, "pins.txt").write_text(pins)
                install += ["--constraints", str(Path(scratch, "pins.txt"))]
            try:
                await _uv(install, cwd, environ)
            except ToolError as error:
                raise ToolError(f"{error} {_PINNED}" if pins else str(error)) from None
        try:
            built.rename(target)
        except OSError:
            if not target.exists():  # otherwise another process has just built the same
                raise


async def _uv(arguments: list[str], cwd: Path, environ: Mapping[str, str]) -> None:
    process = await asyncio.create_subprocess_exec(
        *(find_uv_bin(), "--quiet", "--color", "never", *arguments),
        cwd=cwd,
        env=environ,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        said, _ = await asyncio.wait_for(process.communicate(), INSTALL_TIMEOUT)
    except TimeoutError:
        raise ToolError(f"its requirements took over {INSTALL_TIMEOUT:g} s to install.") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        cause = " ".join(said.decode(errors="replace").split())
        raise ToolError(f"its requirements cannot be installed. {cause[-1500:]}")
