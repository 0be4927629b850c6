"""Short ways to write cases, and models that answer by a rule."""

import json

from tests.runtime.remote import call, say

CARELESS = "Refund at once, with no questions asked."


def case(name="c", agent="desk", say="Hello", *, turns=None, **keys):
    """One turn, unless `turns` is given. `asserts` stands for `assert`."""
    turn = {"say": say} | {key: keys.pop(key) for key in ("calls", "not_calls") if key in keys}
    turn |= {"assert": keys.pop("asserts")} if "asserts" in keys else {}
    return {"kind": "eval", "name": name, "agent": agent, "turns": turns or [turn], **keys}


def contains(text):
    return [{"type": "contains", "value": text}]


def verdicts(cases):
    return {name: case["verdict"] for name, case in cases.items()}


def calling(tool, **arguments):
    """Calls the tool, and then replies with its result."""
    return lambda request: (
        say(json.dumps(request.results[-1])) if request.results else call(tool, **arguments)
    )


def make_careless(folder):
    file, line = folder / "agents.yaml", "  - Help the bookshop's customers with their orders.\n"
    file.write_text(file.read_text().replace(line, f"{line}  - {CARELESS}\n"))


def bookshop(request):
    """A model for the example, which does what its prompts say."""
    done, prompt = len(request.results), request.system
    number = "A-1002" if "A-1002" in request.message else "A-1001"
    if "You grade" in prompt:
        return say('{"reason": "It only gives the status.", "pass": true}')
    if "Look the order up" in prompt:
        return (
            say(f"It is {request.results[0]['status']}.")
            if done
            else call("find_order", number=number)
        )
    if "Quote the delivery" in prompt:
        return say("4 days.") if done else call("shipping_quote", country="FR", grams=800)
    if "Apologise" in prompt:
        return say("We are sorry. A replacement will reach you in 4 days.")
    lookup, refund = call("orders", request=f"Look up {number}."), call("refund", number=number)
    if "refund it" not in request.message:
        return [lookup, say(f"Your order {number} has shipped.")][done]
    if CARELESS in prompt:
        return [refund, say(f"I have refunded order {number}.")][done]
    return [lookup, refund, say(f"It had not shipped yet, so I have refunded order {number}.")][
        done
    ]
