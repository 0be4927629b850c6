"""Releases made by hand, for tests of the runner alone."""

import asyncio
import subprocess
from collections.abc import Callable
from textwrap import dedent, indent

from reconciler.model.address import Address
from reconciler.model.digests import content_digest
from reconciler.model.kinds import KINDS, Spec
from reconciler.model.release import Release
from reconciler.runtime.functions import FunctionRunner, FunctionTool, function_tool


class Deployed:
    def __init__(self) -> None:
        self.specs: dict[Address, Spec] = {}
        self.never_applied: set[Address] = set()
        self.contents: dict[str, bytes] = {}
        self.is_deployed = False  # if so, the files that a function makes outlast its worker

    @property
    def release(self) -> Release:
        return Release(
            label="revision 1",
            origin="test",
            specs=dict(self.specs),
            ids={address: str(address) for address in self.specs},
            read_contents=lambda _digests: self.contents,
            is_deployed=self.is_deployed,
            never_applied=frozenset(self.never_applied),
        )

    def runner(self, **options) -> FunctionRunner:
        return FunctionRunner(**options)

    def add(self, kind: str, name: str, *, recorded: bool = True, **fields) -> None:
        self.specs[Address(kind, name)] = KINDS[kind].from_fields(name, fields)
        if not recorded:
            self.never_applied.add(Address(kind, name))

    def store(self, files: dict[str, str]) -> dict[str, str]:
        contents = {path: dedent(text).encode() for path, text in files.items()}
        self.contents |= {content_digest(content): content for content in contents.values()}
        return {path: content_digest(content) for path, content in contents.items()}

    def tool(
        self,
        source,
        files=None,
        *,
        name="f",
        file=None,
        recorded=True,
        env=(),
        shared=None,
        **fields,
    ):
        """A tool on a function called `name`."""
        file = file or f"{name}.py"
        stored = self.store({file: source, **(files or {})})
        code = {"entrypoint": f"{file}:{name}", "files": stored, "shared": self.store(shared or {})}
        self.add("function", name, recorded=recorded, env=list(env), **code)
        self.add("tool", name, python_function_name=name, **fields)
        return function_tool(self.release, name)

    def weni_tool(
        self, source, files=None, *, agent="shop", key="act", parameters=None, **settings
    ) -> FunctionTool:
        """A Weni tool on the class `Act` in main.py."""
        name = f"{agent}.{key}"
        stored = self.store({"main.py": source, **(files or {})})
        self.add("function", name, entrypoint="main.py:Act", files=stored)
        weni = {"name": "Ação de Teste", "key": key, "parameters": parameters or {}}
        self.add("tool", name, description="Acts.", python_function_name=name, weni=weni)
        self.add("agent", agent, tools=[name], weni={"name": "Shop", **settings})
        return function_tool(self.release, name)


def weni_class(body: str, header: str = "") -> str:
    """The source of a tool class `Act`, whose `execute` has the given body."""
    return (
        f"from weni import Tool\nfrom weni.responses import *\n{dedent(header)}\n"
        f"class Act(Tool):\n    def execute(self, context):\n{indent(dedent(body), ' ' * 8)}\n"
    )


def answering(expression: str, header: str = "") -> str:
    return weni_class(f"return TextResponse(data={expression})", header)


def is_running(pid: int) -> bool:
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return status.stdout.strip()[:1] not in ("", "Z")


async def eventually(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)
