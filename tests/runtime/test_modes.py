"""The three execution modes, judged by what the model is sent."""

import threading
import warnings
from pathlib import Path

import pytest

from tests.runtime.remote import PATIENCE, call, refuse, say
from tests.runtime.servers import deploy, text_of
from tests.support.documents import agent, skill, tool


def step(name, *, key=None, **keys):
    """A skill whose prompt is its name in angle brackets."""
    return skill(name, instructions=f"<{name}>", config={"output_key": key}, **keys)


def desk(**keys):
    return agent("desk", **{"instructions": "<desk>"} | keys)


def mode(name, key=None):
    return {"exec_mode": name, "output_key": key}


def test_an_agent_with_a_skill_with_a_tool(workspace, model, serve):
    deploy(
        workspace,
        tool("catalogue", python_function_name="search", description="Searches the shelves."),
        step("librarian", description="Finds books.", tools=["catalogue"]),
        desk(skills=["librarian"]),
        functions=["search"],
    )
    model.script("<desk>", call("librarian", request="Find whales"), "We have one.")
    model.script("<librarian>", call("catalogue", query="whales"), "Shelf 4.")

    assert serve(workspace).say("Any books on whales?") == "We have one."

    first, last = model.asked("<desk>")
    assert first.dialogue == [("user", "Any books on whales?")]
    assert first.tools["librarian"]["description"] == "Finds books."
    assert last.results == [{"result": "Shelf 4."}]
    asked, answered = model.asked("<librarian>")
    assert "Any books on whales?" in asked.message and "Find whales" in asked.message
    assert asked.tools["catalogue"]["description"] == "Searches the shelves."
    assert answered.results == [{"result": "ok"}]


@pytest.mark.parametrize("arguments", [{"task": "x"}, {"request": 7}, {"request": "x", "n": 1}])
def test_a_skill_called_with_wrong_arguments_does_not_run(shop, model, serve, arguments):
    deploy(shop, step("librarian"), desk(skills=["librarian"]))
    model.script("<desk>", call("librarian", **arguments), "Sorry.")

    serve(shop).say("Any books on whales?")

    (result,) = model.requests[-1].results
    assert result["error"].startswith("Invalid arguments for librarian: ")
    assert model.asked("<librarian>") == []


def test_a_pipeline_hands_on_the_request_and_every_result(workspace, model, serve):
    deploy(
        workspace,
        tool("fetch"),
        step("collect", key="pages", tools=["fetch"]),
        step("assess", key="verdict"),
        step("brief"),
        desk(skills=["collect", "assess", "brief"], config=mode("sequential")),
        functions=["fetch"],
    )
    model.script("<collect>", call("fetch", query="reviews"), "Nine reviews.")
    model.script("<assess>", "Mostly kind.")
    model.script("<brief>", "Readers like it.")
    server = serve(workspace)

    assert server.say("Sum up the reviews") == "Readers like it."

    assert [r.system for r in model.requests] == ["<collect>", "<collect>", "<assess>", "<brief>"]
    assert model.requests[-1].dialogue == [
        (
            "user",
            "Sum up the reviews\n\n"
            "Result of collect, saved in session state as pages:\n"
            "<result>\nNine reviews.\n</result>\n\n"
            "Result of assess, saved in session state as verdict:\n"
            "<result>\nMostly kind.\n</result>",
        )
    ]
    state = server.sessions("GET", "s1").json()["state"]
    assert state == {"pages": "Nine reviews.", "verdict": "Mostly kind."}


def test_parallel_branches_overlap_and_the_next_step_sees_both(workspace, model, serve):
    deploy(
        workspace,
        tool("look"),
        step("north", key="north_stock", tools=["look"]),
        step("south", key="south_stock", tools=["look"]),
        skill("both", skills=["north", "south"], config=mode("parallel")),
        step("merge"),
        desk(skills=["both", "merge"], config=mode("sequential")),
        functions=["look"],
    )
    meet = threading.Barrier(2, timeout=PATIENCE).wait  # neither is answered until both have asked
    model.script("<north>", call("look", query="n"), say(meet, "Three up north."))
    model.script("<south>", call("look", query="s"), say(meet, "None down south."))
    model.script("<merge>", "Three in all.")

    assert serve(workspace).say("How many atlases?") == "Three in all."

    message = model.asked("<merge>")[0].message
    assert "north_stock:\n<result>\nThree up north." in message
    assert "south_stock:\n<result>\nNone down south." in message
    assert [len(model.asked(cue)[1].results) for cue in ("<north>", "<south>")] == [1, 1]


def test_a_parallel_agent_replies_with_every_branch(shop, model, serve):
    deploy(shop, step("a"), step("b"), desk(skills=["b", "a"], config=mode("parallel")))
    model.script("<a>", "Yes.")
    model.script("<b>", "No.")
    server = serve(shop)

    reply = server.say("Well?")
    server.say("Sure?")

    assert reply == "## a\n\nYes.\n\n## b\n\nNo."
    expected = [("user", "Well?"), ("assistant", reply), ("user", "Sure?")]
    assert model.asked("<b>")[1].dialogue == expected


def test_a_parent_uses_several_skills_in_a_turn_and_keeps_the_next_turn(shop, model, serve):
    deploy(shop, step("a", key="first"), step("b"), step("c"), desk(skills=["a", "b", "c"]))
    both = call("b", request="two") + call("c", request="three")
    model.script("<desk>", call("a", request="one"), both, "All done.", "You are welcome.")
    for name in "abc":
        model.script(f"<{name}>", f"From {name}.")
    server = serve(shop)

    assert [server.say("Go"), server.say("Thanks")] == ["All done.", "You are welcome."]

    assert "as first:\n<result>\nFrom a." in model.asked("<c>")[0].message
    follow_up = model.requests[-1]
    assert follow_up.results == [{"result": f"From {name}."} for name in "abc"]
    assert follow_up.dialogue[-2:] == [("assistant", "All done."), ("user", "Thanks")]


def test_every_step_of_a_follow_up_has_the_conversation_once(shop, model, serve):
    deploy(shop, step("a"), step("b"), desk(skills=["a", "b"], config=mode("sequential")))
    model.script("<a>", "Old draft.", "New draft.")
    model.script("<b>", "A poem.", "A short poem.")
    server = serve(shop)

    server.say("Write a poem")
    server.say("Shorter")

    before = [("user", "Write a poem"), ("assistant", "A poem.")]
    assert model.asked("<a>")[1].dialogue == [*before, ("user", "Shorter")]
    last = model.asked("<b>")[1]
    assert last.dialogue[:-1] == before
    assert "New draft." in last.message and "Old draft." not in last.message


@pytest.mark.parametrize("outer", ["llm", "sequential", "parallel"])
def test_each_mode_nests_in_each_on_nothing_deprecated(shop, model, serve, outer):
    """`leaf` also has three parents here, and is a step twice over."""
    inner = ["chooser", "chain", "fan"]
    deploy(
        shop,
        step("leaf"),
        step("chooser", skills=["leaf"]),
        skill("chain", skills=["leaf", "leaf"], config=mode("sequential")),
        skill("fan", skills=["leaf"], config=mode("parallel")),
        step("middle", skills=inner) | {"config": mode(outer)},
        desk(skills=["middle"]),
    )
    all_three = sum((call(name, request="go") for name in inner), say())
    model.script("<desk>", call("middle", request="go"), "Finished.")
    model.script("<middle>", all_three, "Leaf says so.")
    model.script("<chooser>", call("leaf", request="go"), "Chosen.")
    model.script("<leaf>", "Leaf says so.")

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DeprecationWarning)
        assert serve(shop).say("Begin") == "Finished."

    assert len(model.asked("<leaf>")) == 4
    assert "Leaf says so." in model.requests[-1].results[0]["result"]
    ours = [w for w in caught if {"adk", "reconciler"} & {*Path(w.filename).parts}]
    assert [str(w.message) for w in ours if w.category is DeprecationWarning] == []


def test_awkward_names(shop, model, serve):
    name = "front-desk"
    deploy(
        shop,
        tool(name, python_function_name="find"),
        step("user"),
        step("3 día review"),
        skill(name, instructions="<namesake>", skills=["user", "3 día review"]),
        agent(name, instructions="<root>", skills=[name], tools=[name]),
        functions=["find"],
    )
    model.script("<root>", call(name, query="q") + call(f"skill_{name}", request="r"), "Done.")
    both = call("user", request="r") + call("_3_d_a_review", request="r")
    model.script("<namesake>", both, "From the skill.")
    model.script("<user>", "One.")
    model.script("<3 día review>", "Two.")
    server = serve(shop, name)

    assert server.say("Hi") == "Done."

    assert server.request("GET", "/list-apps").json() == ["front_desk"]
    assert model.asked("<namesake>")[1].results == [{"result": "One."}, {"result": "Two."}]
    assert model.requests[-1].results == [{"result": "ok"}, {"result": "From the skill."}]


def test_braces_stay_unless_they_name_a_known_key(shop, model, serve):
    literal = 'Reply as {"a": {b}} with {name}, {{name}}, { x }, {} and ${draft}.'
    deploy(
        shop,
        skill("a", instructions="<a> So far: [{draft?}]", config={"output_key": "draft"}),
        skill("b", instructions=f"{literal} Polish {{draft}}"),
        desk(skills=["a", "b"], config=mode("sequential")),
    )
    model.script("<a>", r"this {text} \1")
    model.script("Polish", "Done.")

    serve(shop).say("{draft} {unknown}")

    first, second = model.requests
    assert first.system == "<a> So far: []"
    assert second.system == rf"{literal} Polish this {{text}} \1"
    assert second.message.startswith("{draft} {unknown}")


def test_guardrails_bind_their_node_and_all_below(shop, model, serve):
    deploy(
        shop,
        step("a", guardrails=["No prices."]),
        step("b"),
        desk(skills=["a", "b"], guardrails=["No {refunds}."], config=mode("sequential")),
    )
    model.script("<", "Fine.")

    serve(shop).say("Hi")

    rules = [request.system.split("\n- ")[1:] for request in model.requests]
    assert rules == [["No {refunds}.", "No prices."], ["No {refunds}."]]


def test_a_failed_skill_is_an_error_that_its_parent_reads(shop, model, serve):
    deploy(shop, step("a"), desk(skills=["a"]))
    model.script("<desk>", call("a", request="go") + call("nonsense"), "Sorry.")
    model.script("<a>", refuse(401, "Wrong key."))
    server = serve(shop)

    assert server.say("Hi") == "Sorry."

    failed, unknown = model.requests[-1].results
    assert "of skill.a failed" in failed["error"] and "Wrong key." in failed["error"]
    assert "nonsense" in unknown["error"]
    assert server.warnings == [failed["error"]]


@pytest.mark.parametrize("outer", ["sequential", "parallel"])
def test_a_failed_step_fails_the_message_and_not_the_next(shop, model, serve, outer):
    deploy(shop, step("a"), step("b"), desk(skills=["a", "b"], config=mode(outer)))
    model.script("<a>", refuse(401, "Wrong key."), "Fine.")
    model.script("<b>", "Fine too.")
    server = serve(shop)

    assert "The model gpt-4.1 of skill.a failed" in server.refusal()
    assert server.say("Again").endswith("Fine too.")


def test_a_reply_streams_in_pieces(shop, model, serve):
    deploy(shop, desk())
    model.script("<desk>", say("Good ", "morning."))

    events = serve(shop).stream("Hi")

    pieces = [(text_of(event), event["partial"]) for event in events if text_of(event)]
    assert pieces == [("Good ", True), ("morning.", True), ("Good morning.", False)]
