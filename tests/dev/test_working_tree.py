"""The files as a source of agents."""

import pytest

from reconciler.dev.working_tree import WorkingTree
from reconciler.loading.discovery import Scope
from reconciler.model.address import Address
from tests.support.documents import agent


def ids_in(files):
    return {address.name: row_id for address, row_id in files.listing().ids.items()}


@pytest.mark.parametrize(
    ("after", "continues"),
    [
        ([agent("a"), agent("c")], {"a": "a", "c": "b"}),
        ([agent("c"), agent("d")], {}),
        ([agent("c", renamed_from="b"), agent("d")], {"c": "b", "d": "a"}),
        ([agent("a"), agent("b"), agent("c")], {"a": "a", "b": "b"}),
    ],
)
def test_an_id_lasts_through_a_rename(ws, after, continues):
    ws.define(agent("a"), agent("b"))
    files = WorkingTree(Scope(ws.root), None, pytest.fail)
    names = {row_id: name for name, row_id in ids_in(files).items()}

    ws.define(*after)

    assert {new: names[i] for new, i in ids_in(files).items() if i in names} == continues


def test_an_agent_that_is_taken_out_and_put_back_is_the_same(ws):
    ws.define(agent("a"), agent("b"))
    files = WorkingTree(Scope(ws.root), None, pytest.fail)
    release = files.listing()
    assert files.named("b") is release
    agent_id = release.ids[Address("agent", "b")]

    ws.define(agent("a"))
    assert files.with_id(agent_id) is None
    ws.define(agent("a"), agent("b"))
    assert files.with_id(agent_id)
