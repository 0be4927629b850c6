"""A virtual environment for each set of requirements, built by uv and kept in a cache."""

import asyncio
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from reconciler.model.digests import digest
from reconciler.model.kinds.function import REQUIREMENTS
from reconciler.runtime.functions.errors import ToolError
from reconciler.runtime.functions.tools import RunnableFunction
from reconciler.runtime.functions.weni import TOOLKIT

INSTALL_TIMEOUT = 900.0

_COMMENT = re.compile(r"(^|\s)#.*")
_NAMES_TOOLKIT = re.compile(r"weni[-_.]+agents[-_.]+toolkit(?![\w.])", re.IGNORECASE)
_MAY_NAME_A_FILE = re.compile(r"^[-.]|[/@]|\.(whl|zip|gz)\b")


class VirtualEnvironments:
    def __init__(self, environ: Mapping[str, str], progress: Callable[[str], None]) -> None:
        self._progress = progress
        caches = Path(environ.get("XDG_CACHE_HOME") or "~/.cache")
        cache = Path(environ.get("WOWBITS_CACHE_DIR") or caches / "wowbits")
        self._folder = cache.expanduser().absolute() / "environments"
        self._building: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def python(
        self, function: RunnableFunction, source: Path, *, toolkit: bool, environ: Mapping[str, str]
    ) -> Path:
        """An interpreter that has the requirements of the function unpacked at `source`."""
        if function.inherits_packages and not toolkit:
            return Path(sys.executable)
        lines = _lines(source / REQUIREMENTS)
        wanted = ["--requirements", str(source / REQUIREMENTS)] if lines else []
        if toolkit and not any(map(_NAMES_TOOLKIT.search, lines)):
            lines.append(TOOLKIT)
            wanted.append(TOOLKIT)
        # Requirements that point at the function's own files go stale when those change.
        local = any(map(_MAY_NAME_A_FILE.search, lines))
        key = digest([sys.version, sys.base_prefix, sorted(lines), local and function.digest])
        target = self._folder / key[:32]
        async with self._building[key]:
            if not target.exists():
                if wanted:
                    self._progress(f"Installing the requirements of function.{function.name}...")
                await _build(target, wanted, source if local else self._folder, environ)
        return target / "bin" / "python"


def _lines(file: Path) -> list[str]:
    text = file.read_text("utf-8-sig", errors="replace") if file.exists() else ""
    return [line for raw in text.splitlines() if (line := _COMMENT.sub("", raw).strip())]


async def _build(target: Path, wanted: list[str], cwd: Path, environ: Mapping[str, str]) -> None:
    """Build in a temporary folder and rename it, so that no process finds half an environment."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="building-", dir=target.parent) as scratch:
        built = Path(scratch, "environment")
        create = ["venv", "--no-project", "--relocatable", "--python", sys.executable, str(built)]
        await _uv(create, target.parent, environ)
        if wanted:
            install = ["pip", "install", "--no-editable", "--python", str(built), *wanted]
            await _uv(install, cwd, environ)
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
