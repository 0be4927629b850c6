"""The files and packages that a function runs with."""

import asyncio
import os

import pytest

from reconciler.runtime.functions import ToolError

pytestmark = pytest.mark.anyio

SIX = "import six, sys\ndef {}(): return [six.__version__, sys.prefix]"


async def test_functions_may_pin_conflicting_versions_and_share_equal_ones(deployed, runner):
    pins = {"a": "six==1.15.0", "b": "six==1.16.0", "c": "# the same\nsix==1.16.0  # as b\n"}
    tools = [
        deployed.tool(SIX.format(name), {"requirements.txt": pin}, name=name)
        for name, pin in pins.items()
    ]
    a, b, c = await asyncio.gather(*(runner.call(tool, {}) for tool in tools))
    assert (a[0], b[0]) == ("1.15.0", "1.16.0")
    assert b == c


async def test_two_runners_may_build_one_environment_and_later_ones_need_no_index(
    deployed, monkeypatch, tmp_path
):
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(tmp_path / "a cache"))
    tool = deployed.tool(SIX.format("f"), {"requirements.txt": "six==1.16.0"})
    async with deployed.runner() as one, deployed.runner() as other:
        first, second = await asyncio.gather(one.call(tool, {}), other.call(tool, {}))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    async with deployed.runner() as later:
        assert first == second == await later.call(tool, {})
    assert len(os.listdir(tmp_path / "a cache" / "environments")) == 1


async def test_requirements_may_refer_to_the_functions_own_files(deployed, runner):
    for version in ("1.15.0", "1.16.0"):
        files = {"requirements.txt": "-r pins.txt", "pins.txt": f"six=={version}"}
        tool = deployed.tool(SIX.format("f"), files, file="main.py")
        assert (await runner.call(tool, {}))[0] == version


async def test_bad_requirements_are_an_error_and_never_a_command(deployed, runner, tmp_path):
    line = f"six; touch {tmp_path}/ran $(touch {tmp_path}/ran)"
    with pytest.raises(ToolError, match=r"function.f cannot start: its requirements cannot be"):
        await runner.call(deployed.tool("def f(): pass", {"requirements.txt": line}), {})
    assert not (tmp_path / "ran").exists()


async def test_rows_from_wowbits_cli_use_the_packages_beside_wowbits(deployed, runner):
    source = "\ufeffimport httpx\ndef f(): return httpx.__name__"
    assert await runner.call(deployed.tool(source, recorded=False), {}) == "httpx"


async def test_siblings_and_data_files_are_found_every_usual_way(deployed, runner):
    source = """
        import pathlib, calendar
        from . import relative
        from lib.deep import DEEP

        def f():
            beside = pathlib.Path(__file__).with_name("price list.txt").read_text()
            return [calendar.OURS, relative.NAME, DEEP, beside, open("price list.txt").read()]
    """
    files = {
        "calendar.py": "OURS = True",
        "relative.py": "NAME = 'relative'",
        "lib/deep.py": "DEEP = 'deep'",
        "price list.txt": "pão",
    }
    result = await runner.call(deployed.tool(source, files, file="main.py"), {})
    assert result == [True, "relative", "deep", "pão", "pão"]


async def test_a_single_file_hides_no_library_and_runs_in_our_folder(deployed, runner):
    source = "import os, colorsys as lib\ndef colorsys(): return [lib.ONE_THIRD, os.getcwd()]"
    assert await runner.call(deployed.tool(source, name="colorsys"), {}) == [1 / 3, os.getcwd()]


async def test_contents_that_do_not_match_their_digest_never_run(deployed, runner):
    tool = deployed.tool("def f(): return 1")
    (digest,) = deployed.contents
    deployed.contents[digest] = b"def f(): return 2"
    with pytest.raises(ToolError, match=r"f\.py does not match its digest"):
        await runner.call(tool, {})
    deployed.contents.clear()
    with pytest.raises(ToolError, match=r"f\.py is missing from the database"):
        await runner.call(tool, {})


async def test_no_file_is_written_outside_the_functions_folder(deployed, runner, tmp_path):
    with pytest.raises(ToolError, match="lies outside its folder"):
        await runner.call(deployed.tool("def f(): pass", {f"{tmp_path}/stray": "text"}), {})
    assert not (tmp_path / "stray").exists()


@pytest.mark.parametrize("file", ["f.py", "main.py"])
async def test_shared_files_are_imported_and_verified(deployed, runner, file):
    shared = {"lib/money.py": "from .rates import RATE\ndef cost(n): return RATE / n"}
    shared |= {"lib/rates.py": "RATE = 6", "common.py": "UNIT = 'kg'"}
    source = "import common\nfrom lib.money import cost\ndef f(n): return [cost(n), common.UNIT]"
    tool = deployed.tool(source, file=file, shared=shared)
    assert await runner.call(tool, {"n": 2}) == [3, "kg"]
    with pytest.raises(ToolError, match=r"\(lib/money.py, line 2\)"):
        await runner.call(tool, {"n": 0})

    tool = deployed.tool(source, file=file, shared=shared | {"lib/rates.py": "RATE = 7"})
    deployed.contents[tool.function.spec.shared["lib/rates.py"]] = b"RATE = 0"
    with pytest.raises(ToolError, match=r"lib/rates\.py does not match its digest"):
        await runner.call(tool, {"n": 2})


@pytest.mark.parametrize(
    ("line", "advice"),
    [("from ..common import x", "under `shared`"), ("import lib.gone", "not among those shipped")],
)
async def test_the_advice_for_a_missing_module_fits_its_cause(deployed, runner, line, advice):
    tool = deployed.tool(f"{line}\ndef f(): pass", file="main.py", shared={"lib/here.py": ""})
    with pytest.raises(ToolError, match=advice) as raised:
        await runner.call(tool, {})
    assert "requirements" not in str(raised.value)


NOTES = """
    import os, pathlib

    def f(note: str = "", remove: bool = False):
        os.makedirs("made", exist_ok=True)
        if remove:
            os.remove("made/notes.txt")
            return
        with open("made/notes.txt", "a") as notes:
            notes.write(note)
        beside = pathlib.Path(__file__).parent / "made/notes.txt"
        return [beside.read_text(), open("version.txt").read()]
"""


async def test_the_files_that_a_function_makes_outlast_workers_and_versions(
    deployed, monkeypatch, tmp_path
):
    monkeypatch.setenv("WOWBITS_CACHE_DIR", str(tmp_path))
    deployed.is_deployed = True
    one, two = (deployed.tool(NOTES, {"version.txt": v}, file="main.py") for v in "12")

    async def alone(tool, **arguments):
        async with deployed.runner() as runner:
            return await runner.call(tool, arguments)

    assert await alone(one, note="a") == ["a", "1"]
    async with deployed.runner() as runner:
        assert await runner.call(one, {"note": "b"}) == ["ab", "1"]
        assert await runner.call(two, {"note": "c"}) == ["abc", "2"]
        assert await runner.call(one, {"note": "d"}) == ["abcd", "1"]
        await runner.call(two, {"remove": True})
    assert await alone(one, note="e") == ["e", "1"]
    assert await alone(two, note="f") == ["ef", "2"]
    assert len(list(tmp_path.glob("files/*/*/wowbits_function"))) == 1
