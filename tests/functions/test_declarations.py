"""What the model sees of a function, and what becomes of the arguments it sends."""

import pytest

from reconciler.runtime.functions import ToolError

pytestmark = pytest.mark.anyio

SEARCH = '''
    from typing import Literal, Optional

    def f(query: str, limit: int = 5, sort: Literal["new", "top"] = "new",
          tags: Optional[list[str]] = None, extra=None):
        """Search the catalogue.

        Args:
            query: What to look for,
                in plain words.
            limit (int): How many results.
        """
        return [query, limit, sort, tags]
'''


async def test_parameters_come_from_hints_and_docstring(deployed, runner):
    declaration = await runner.declare(deployed.tool(SEARCH, description="Finds products."))
    assert (declaration.name, declaration.description) == ("f", "Finds products.")
    assert declaration.parameters == {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "What to look for,\nin plain words."},
            "limit": {"type": "integer", "description": "How many results.", "default": 5},
            "sort": {"type": "string", "enum": ["new", "top"], "default": "new"},
            "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
            "extra": {},
        },
        "required": ["query"],
        "additionalProperties": False,
    }


async def test_docstring_stands_in_for_a_missing_description(deployed, runner):
    assert (await runner.declare(deployed.tool(SEARCH))).description == "Search the catalogue."


async def test_every_wrong_argument_is_named(deployed, runner):
    with pytest.raises(ToolError) as raised:
        await runner.call(
            deployed.tool(SEARCH), {"limit": True, "sort": "old", "tags": [1], "x": 1}
        )
    assert raised.value.kind == "InvalidArguments"
    for problem in (
        "limit: True is not",
        "'old' is not one of",
        "tags: 1 is not",
        "'query'",
        "'x'",
    ):
        assert problem in str(raised.value)


async def test_null_means_the_default_but_cannot_stand_for_a_required_value(deployed, runner):
    tool = deployed.tool(SEARCH)
    result = await runner.call(tool, {"query": "tea", "limit": None, "sort": None, "tags": None})
    assert result == ["tea", 5, "new", None]
    with pytest.raises(ToolError, match="query: None is not"):
        await runner.call(tool, {"query": None})


async def test_arguments_arrive_as_the_hinted_types(deployed, runner):
    tool = deployed.tool("""
        from __future__ import annotations
        import dataclasses, datetime, enum, typing
        if typing.TYPE_CHECKING:
            from nowhere import Unknown

        class Size(enum.Enum):
            SMALL = "s"

        @dataclasses.dataclass
        class Line:
            size: Size
            parts: list[Line] = dataclasses.field(default_factory=list)

        class Note(typing.TypedDict):
            day: datetime.date
            text: typing.NotRequired[str]

        def f(count: int, /, lines: list[Line], note: Note, pair: tuple[int, str],
              either: list[int] | list[str], other: Unknown, **rest):
            return repr((count, lines, note, pair, either, other, rest))
    """)
    arguments = {
        "count": 2.0,
        "lines": [{"size": "s"}],
        "note": {"day": "2026-01-02"},
        "pair": [1, "a"],
        "either": ["007"],
        "other": 1,
        "more": True,
    }
    assert await runner.call(tool, arguments) == (
        "(2, [Line(size=<Size.SMALL: 's'>, parts=[])], {'day': datetime.date(2026, 1, 2)}, "
        "(1, 'a'), ['007'], 1, {'more': True})"
    )
    with pytest.raises(ToolError, match=r"cannot take that note: .*tomorrow"):
        await runner.call(tool, arguments | {"note": {"day": "tomorrow"}})


async def test_pydantic_models_describe_and_check_themselves(deployed, runner):
    source = """
        from pydantic import BaseModel, Field

        class Item(BaseModel):
            count: int = Field(gt=0)

        class Cart(BaseModel):
            items: list[Item]

        def f(cart: Cart):
            return cart.items[0]
    """
    tool = deployed.tool(source, recorded=False)  # so that it has the Pydantic installed here
    assert await runner.call(tool, {"cart": {"items": [{"count": 2}]}}) == {"count": 2}
    with pytest.raises(ToolError, match=r"cart.items\[0\].count: 0 is less"):
        await runner.call(tool, {"cart": {"items": [{"count": 0}]}})


async def test_fields_and_bounds_mean_what_they_mean_to_pydantic(deployed, runner):
    source = """
        from typing import Annotated
        from pydantic import AfterValidator, Field, PositiveInt

        def f(
            name: Annotated[str, "Who.", AfterValidator(str.title)],
            start: Annotated[int, Field(le=100)],
            sizes: list[PositiveInt] | None = None,
            days: int = Field(3, le=7, description="How long."),
            tags: list[str] = Field(default_factory=list),
            origin: str = Field(alias="from"),
        ):
            return [name, start, sizes, days, tags, origin]
    """
    tool = deployed.tool(source, recorded=False)
    schema = (await runner.declare(tool)).parameters
    days = {"type": "integer", "default": 3, "maximum": 7, "description": "How long."}
    assert schema["properties"]["days"] == days
    assert schema["properties"]["name"] == {"type": "string", "description": "Who."}
    assert schema["required"] == ["name", "start", "from"]
    good = {"name": "ana", "start": 1, "from": "Rio"}
    assert await runner.call(tool, good) == ["Ana", 1, None, 3, [], "Rio"]
    for bad in ({"days": 8}, {"start": 101}, {"sizes": [0]}):
        with pytest.raises(ToolError) as raised:
            await runner.call(tool, good | bad)
        assert (raised.value.code, raised.value.status) == ("bad-arguments", "not_run")


async def test_results_become_json_that_any_database_can_store(deployed, runner):
    tool = deployed.tool(r"""
        import datetime, decimal

        def f(kind: str):
            if kind == "odd":
                return {"nested": [object()]}
            if kind == "keyed":
                return {(1, 2): 3}
            if kind == "huge":
                return "x" * 2**24
            return {1: (float("nan"), {2}), "on": datetime.date(2026, 1, 2),
                    "price": decimal.Decimal("1.10"), "text": "é\0\ud800\n", "long": "x" * 2**20}
    """)
    assert await runner.call(tool, {"kind": "fine"}) == {
        "1": [None, [2]],
        "on": "2026-01-02",
        "price": "1.10",
        "text": "é\ufffd\ufffd\n",
        "long": "x" * 2**20,
    }
    with pytest.raises(ToolError, match="type object, which is not JSON data"):
        await runner.call(tool, {"kind": "odd"})
    with pytest.raises(ToolError, match="returned what is not JSON data"):
        await runner.call(tool, {"kind": "keyed"})
    with pytest.raises(ToolError, match="over 16 MiB"):
        await runner.call(tool, {"kind": "huge"})
