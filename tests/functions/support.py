"""States made by hand, for tests of the runner alone."""

import asyncio
import subprocess
from collections.abc import Callable
from textwrap import dedent, indent

from reconciler.model.address import Address
from reconciler.model.specs import content_digest, make_spec
from reconciler.model.state import Record, Row, State
from reconciler.runtime.functions import FunctionRunner, FunctionTool, function_tool


class Deployed:
    def __init__(self) -> None:
        self.rows: dict[Address, Row] = {}
        self.contents: dict[str, bytes] = {}

    @property
    def state(self) -> State:
        return State(dict(self.rows))

    def runner(self, **options) -> FunctionRunner:
        return FunctionRunner(lambda _digests: self.contents, **options)

    def add(self, kind: str, name: str, *, recorded: bool = True, **fields) -> None:
        address = Address(kind, name)
        spec = make_spec(address, fields)
        record = Record(name, address, spec, None, None) if recorded else None
        self.rows[address] = Row(name, spec, record)

    def store(self, files: dict[str, str]) -> dict[str, str]:
        contents = {path: dedent(text).encode() for path, text in files.items()}
        self.contents |= {content_digest(content): content for content in contents.values()}
        return {path: content_digest(content) for path, content in contents.items()}

    def tool(self, source, files=None, *, name="f", file=None, recorded=True, **fields):
        """A tool on a function called `name`."""
        file = file or f"{name}.py"
        stored = self.store({file: source, **(files or {})})
        self.add("function", name, recorded=recorded, entrypoint=f"{file}:{name}", files=stored)
        self.add("tool", name, python_function_name=name, **fields)
        return function_tool(self.state, Address("tool", name))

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
        return function_tool(self.state, Address("tool", name))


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
