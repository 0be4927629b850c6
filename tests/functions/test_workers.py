"""The life of a worker: warm, concurrent, and gone when it should be."""

import asyncio
import json
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

from reconciler.model.errors import WowbitsError
from reconciler.runtime.functions import ToolError, function_tool
from reconciler.runtime.idle import IdleLimits
from tests.functions.support import eventually, is_running

pytestmark = pytest.mark.anyio

# Reports its process in the file `started`, then waits for the file `gate`.
GATED = """
    import os, pathlib, time

    def f(started: str = "", gate: str = ""):
        if started:
            pathlib.Path(started).write_text(str(os.getpid()))
        while gate and not os.path.exists(gate):
            time.sleep(0.01)
        return os.getpid()
"""


async def begin(runner, tool, folder: Path) -> tuple[asyncio.Task, int]:
    """Start a call of GATED that lasts until `folder/gate` exists."""
    started = folder / "started"
    arguments = {"started": str(started), "gate": str(folder / "gate")}
    call = asyncio.create_task(runner.call(tool, arguments))
    await eventually(lambda: started.exists() and started.read_text())
    return call, int(started.read_text())


async def test_module_state_lasts_and_stays_on_its_thread(deployed, runner):
    tool = deployed.tool("""
        import sqlite3
        db = sqlite3.connect(":memory:")
        db.execute("create table calls (n)")

        def f():
            return db.execute("insert into calls values (1)").lastrowid
    """)
    assert [await runner.call(tool, {}) for _ in range(50)] == list(range(1, 51))


async def test_sync_calls_overlap(deployed, runner):
    tool = deployed.tool("""
        import threading
        everyone = threading.Barrier(40, timeout=60)

        def f(n: int):
            everyone.wait()
            return n
    """)
    assert await asyncio.gather(*(runner.call(tool, {"n": n}) for n in range(40))) == [*range(40)]


@pytest.mark.parametrize("decorator", ["", "@plain"])
async def test_async_calls_overlap_on_one_lasting_loop(deployed, runner, decorator):
    tool = deployed.tool(f"""
        import asyncio, functools
        both = asyncio.Barrier(2)

        def plain(function):
            return functools.wraps(function)(lambda **arguments: function(**arguments))

        {decorator}
        async def f(n: int):
            await asyncio.wait_for(both.wait(), 60)
            return n
    """)
    for _ in range(2):
        assert await asyncio.gather(*(runner.call(tool, {"n": n}) for n in (1, 2))) == [1, 2]


async def test_printing_goes_to_standard_error_and_input_is_empty(deployed, capfd):
    tool = deployed.tool("""
        import os, sys
        print("on import")

        def f():
            print('{"id": 2, "result": "forged"}')
            os.system("echo from a child")
            return sys.stdin.read()
    """)
    async with deployed.runner() as runner:
        assert await runner.call(tool, {}) == ""
    assert capfd.readouterr() == ("", 'on import\n{"id": 2, "result": "forged"}\nfrom a child\n')


@pytest.mark.parametrize("prefix", ["", "async "])
async def test_an_exception_is_an_error_and_the_worker_lives_on(deployed, runner, prefix):
    tool = deployed.tool(f"""
        calls = []

        {prefix}def f(how: str):
            calls.append(how)
            if how == "exit":
                raise SystemExit(3)
            return len(calls) / (how == "well")
    """)
    with pytest.raises(ToolError) as raised:
        await runner.call(tool, {"how": "badly"})
    assert (
        str(raised.value) == "function.f raised ZeroDivisionError: division by zero (f.py, line 8)."
    )
    assert raised.value.kind == "ZeroDivisionError"
    assert raised.value.code == "function-raised"
    with pytest.raises(ToolError, match="raised SystemExit: 3"):
        await runner.call(tool, {"how": "exit"})
    assert await runner.call(tool, {"how": "well"}) == 3


async def test_a_crash_is_an_error_and_the_next_call_starts_afresh(deployed, runner):
    tool = deployed.tool("""
        import os, time

        def f(how: str):
            if how == "exit":
                if os.fork() == 0:  # a child that keeps the worker's socket open
                    time.sleep(600)
                os._exit(7)
            if how == "killed":
                os.kill(os.getpid(), 9)
            return "alive"
    """)
    with pytest.raises(ToolError, match=r"function.f crashed \(exit status 7\)"):
        await runner.call(tool, {"how": "exit"})
    with pytest.raises(ToolError, match=r"crashed \(signal 9"):
        await runner.call(tool, {"how": "killed"})
    assert await runner.call(tool, {"how": "well"}) == "alive"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import httpx", r"No module named 'httpx' \(f.py, line 1\). If it is a package.*`shared`"),
        ("def f(:", "cannot be loaded: .*SyntaxError"),
        ("def g(): pass", "has no attribute 'f'"),
        ("f = 1", "f is not a function or a class"),
        ("import os; os._exit(0)", "crashed"),
    ],
)
async def test_a_function_that_cannot_load_says_why(deployed, runner, source, cause):
    with pytest.raises(ToolError, match=f"(?s){cause}"):
        await runner.call(deployed.tool(source), {})


async def test_a_failed_import_is_tried_again(deployed, runner, tmp_path):
    tool = deployed.tool(f"text = open({str(tmp_path / 'late')!r}).read()\ndef f(): return text")
    with pytest.raises(ToolError, match="FileNotFoundError"):
        await runner.call(tool, {})
    (tmp_path / "late").write_text("here")
    assert await runner.call(tool, {}) == "here"


async def test_a_timeout_is_an_error_and_ends_the_worker(deployed, monkeypatch, tmp_path):
    monkeypatch.setenv("WOWBITS_FUNCTION_TIMEOUT", "3")
    tool = deployed.tool(GATED)
    async with deployed.runner() as runner:
        call, pid = await begin(runner, tool, tmp_path)
        with pytest.raises(ToolError, match="timed out after 3 s"):
            await call
        assert await runner.call(tool, {}) != pid
        await eventually(lambda: not is_running(pid))


@pytest.mark.parametrize("text", ["soon", "0", "nan"])
def test_a_bad_timeout_is_named(deployed, monkeypatch, text):
    monkeypatch.setenv("WOWBITS_FUNCTION_TIMEOUT", text)
    with pytest.raises(WowbitsError, match=f'WOWBITS_FUNCTION_TIMEOUT is "{text}"'):
        deployed.runner()


async def test_a_caller_that_gives_up_disturbs_no_other(deployed, runner, tmp_path):
    tool = deployed.tool(GATED)
    call, pid = await begin(runner, tool, tmp_path)
    call.cancel()
    (tmp_path / "gate").touch()
    assert [await runner.call(tool, {}) for _ in range(20)] == [pid] * 20


async def test_a_new_revision_lets_the_old_call_finish_then_retires_it(deployed, tmp_path):
    async with deployed.runner(idle_limits=IdleLimits(replaced=0.02)) as runner:
        call, old = await begin(runner, deployed.tool(GATED), tmp_path)
        revised = deployed.tool(GATED + "    # revised")
        new = await runner.call(revised, {})
        await asyncio.sleep(0.1)  # several sweeps
        assert new != old and not call.done()
        (tmp_path / "gate").touch()
        assert await call == old
        await eventually(lambda: not is_running(old))
        assert await runner.call(revised, {}) == new


async def test_a_worker_that_nothing_calls_is_retired(deployed):
    async with deployed.runner(idle_limits=IdleLimits(0.02, 0.02)) as runner:
        pid = await runner.call(deployed.tool(GATED), {})
        await eventually(lambda: not is_running(pid))


async def test_closing_fails_calls_in_progress_and_ends_workers(deployed, runner, tmp_path):
    call, pid = await begin(runner, deployed.tool(GATED), tmp_path)
    starting = asyncio.create_task(runner.call(deployed.tool("def g(): pass", name="g"), {}))
    await asyncio.sleep(0)
    await runner.aclose()
    for task in (call, starting):
        with pytest.raises(ToolError, match="shutting down"):
            await task
    assert not is_running(pid)


async def test_exit_handlers_run_when_a_worker_ends(deployed, runner, tmp_path):
    tool = deployed.tool("""
        import atexit, pathlib

        def f(path: pathlib.Path):
            atexit.register(path.touch)
    """)
    await runner.call(tool, {"path": str(tmp_path / "flushed")})
    await runner.aclose()
    assert (tmp_path / "flushed").exists()


async def test_workers_their_children_and_their_files_go_with_a_killed_parent():
    function = """
        import json, os, subprocess

        def f():
            print(json.dumps([__file__, os.getpid(), subprocess.Popen(["sleep", "600"]).pid]))
            return sum(range(10**15))  # never lets go of the GIL
    """
    program = (
        "import asyncio, sys; from tests.functions.support import Deployed; d = Deployed();"
        "asyncio.run(d.runner(output=1).call(d.tool(sys.argv[1]), {}))"
    )
    command = [sys.executable, "-c", program, function]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as parent:
        file, *pids = json.loads(parent.stdout.readline())
        parent.kill()
    await eventually(lambda: not any(map(is_running, pids)))
    assert not Path(file).exists()


async def test_an_idle_worker_ends_unless_it_has_work_in_the_background(
    deployed, monkeypatch, tmp_path
):
    monkeypatch.setenv("WOWBITS_FUNCTION_IDLE", "0.05")
    source = f"""
        import asyncio, os

        open({str(tmp_path / "imports")!r}, "a").write(f"{{os.getpid()}} ")

        async def work():
            while not os.path.exists({str(tmp_path / "gate")!r}):
                await asyncio.sleep(0.01)

        async def f():
            f.task = asyncio.create_task(work())
            return os.getpid()
    """
    async with deployed.runner() as runner:
        await runner.declare(deployed.tool(source))
        (first,) = (tmp_path / "imports").read_text().split()
        await eventually(lambda: not is_running(first))
        tool = deployed.tool(source, description="Reworded.")
        assert (await runner.declare(tool)).description == "Reworded."
        assert (tmp_path / "imports").read_text().split() == [first]

        pid = await runner.call(tool, {})
        await asyncio.sleep(0.2)
        assert is_running(pid)
        (tmp_path / "gate").touch()
        await eventually(lambda: not is_running(pid))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not enforce the limit.")
async def test_a_worker_that_runs_out_of_memory_is_replaced(deployed, runner):
    tool = deployed.tool("import os\ndef f(gib: int): return bytes(gib * 2**30) and os.getpid()")
    pid = await runner.call(tool, {"gib": 1})
    with pytest.raises(ToolError, match=r"MemoryError.*WOWBITS_FUNCTION_MEMORY"):
        await runner.call(tool, {"gib": 8})
    assert await runner.call(tool, {"gib": 1}) != pid


def test_a_tool_is_looked_up_once_for_each_release(deployed):
    deployed.tool("def f(): pass")
    release = deployed.release
    assert function_tool(release, "f") is function_tool(release, "f")
    forgotten = weakref.ref(release)
    del release
    assert forgotten() is None
