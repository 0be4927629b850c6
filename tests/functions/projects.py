"""Weni projects for the tests of the commands."""

from tests.functions.support import answering

CREDENTIALS = {"api_key": {"label": "Key", "placeholder": "key"}}

PREPROCESSOR = """
    from datetime import date
    from weni.preprocessor import PreProcessor, ProcessedData

    class Read(PreProcessor):
        def process(self, context):
            order = context.payload
            data = {"order": order, "day": date.fromisoformat(order["day"]), **context.params}
            data["key"] = context.credentials["api_key"]
            return ProcessedData(f"tel:{order['phone']}", data)
"""
RULE = """
    import six  # only the preprocessor lists it
    from weni.rules import Rule

    class Check(Rule):
        def execute(self, processed):
            return processed.data["order"]["state"] in {states}

        def get_template_variables(self, processed):
            data = processed.data
            return {{"1": data["day"].year, "2": data["key"], "3": data.get("store")}}
"""


def write_weni_tool(workspace, expression, **source):
    """The agent `shop` in shop/, with the tool `quote` that answers with the expression."""
    tool = {
        "name": "Cotação do Dia",
        "description": "Quotes a price.",
        "source": {"path": "tools/price", "entrypoint": "pricing.Act", **source},
        "parameters": [{"item": {"description": "What.", "type": "string", "required": True}}],
    }
    agent = {
        "name": "Shop",
        "description": "Sells.",
        "credentials": CREDENTIALS,
        "constants": {
            "UNIT": {
                "label": "U",
                "type": "text",
                "max_length": 9,
                "required": True,
                "default": "kg",
            }
        },
        "tools": [{"quote": tool}],
    }
    workspace.define({"agents": {"shop": agent}}, file="shop/agent_definition.yaml")
    workspace.write("shop/tools/price/pricing.py", answering(expression))


def write_active_agent(workspace, **keys):
    """The agent `updates`. Both of its rules match a shipped order; `sent` comes first."""
    rules = {}
    for key, states in (("sent", ["shipped"]), ("any", ["shipped", "paid"])):
        workspace.write(f"rules/{key}/main.py", RULE.format(states=states))
        rules[key] = {
            "display_name": key,
            "template": f"order_{key}",
            "start_condition": "The order changes.",
            "example": {},
            "source": {"path": f"rules/{key}", "entrypoint": "main.Check"},
        }
    workspace.write("read/main.py", PREPROCESSOR)
    workspace.write("read/requirements.txt", "six==1.16.0\n")
    workspace.write("read/examples.json", "[]")
    agent = {
        "name": "Updates",
        "description": "Tells of orders.",
        "language": "en",
        "credentials": CREDENTIALS,
        "rules": rules,
        "pre_processing": {
            "source": {"path": "read", "entrypoint": "main.Read"},
            "result_examples_file": "examples.json",
        },
        **keys,
    }
    workspace.define({"agents": {"updates": agent}})
