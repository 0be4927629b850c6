"""The life of one project, which `make.py` plays with a release to fill a database.

When a release stores something new, add it here before making that release's folder.
"""

from textwrap import dedent
from uuid import uuid4

from tests.released.fixture import AGENT, DESK_PROMPT, LIBRARIAN_PROMPT, roll_back, write_files
from tests.runtime.remote import call
from tests.runtime.servers import in_this_process

CONVERSATIONS = (("ana", "prices"), ("ben", "whales"))  # the user and the session of each

_FIRST_FILES = {
    ".gitignore": "discount.json\n",
    ".wowbitsignore": "!discount.json\n",
    "agents.yaml": """\
        kind: project
        name: bookshop
        environments:
          prod:
            agent.buyer: {config: {model: openai/gpt-4.1-mini}}
        ---
        kind: mcp
        name: catalogue
        url: http://localhost:8931/mcp
        config:
          headers: {Authorization: "Bearer ${env:CATALOGUE_TOKEN}", X-Shop: made-up-header}
        ---
        kind: connector
        name: prices
        provider: custom
        config: {api_key: made-up-key-1, retries: 1, cache: true}
        protect: true
        ---
        kind: tool
        name: search_catalogue
        type: MCP_SERVER
        mcp_config_name: catalogue
        ---
        kind: tool
        name: price_of
        description: Gives the price of a book.
        ---
        kind: tool
        name: find_book
        python_function_name: shelf
        ---
        kind: skill
        name: librarian
        description: Knows the shelves.
        instructions: Find books on the shelves.
        tools: [find_book]
        ---
        kind: skill
        name: search
        instructions: Search the catalogue.
        tools: [search_catalogue]
        config: {output_key: found, temperature: 0}
        ---
        kind: skill
        name: compare
        instructions: Compare the offers in {found}.
        ---
        kind: skill
        name: research
        instructions: Search, then compare.
        skills: [search, compare]
        config: {exec_mode: sequential}
        ---
        kind: skill
        name: order
        instructions: Order the best offer.
        skills: [librarian]
        config: {exec_mode: parallel}
        ---
        kind: agent
        name: buyer
        instructions: Buy what is missing.
        status: MAINTENANCE
        skills: [research, order]
        config:
          exec_mode: sequential
          max_output_tokens: 4000
          model_config: {top_p: 0.9, api_key: made-up-model-key}
          safety_settings: [{category: HARM_CATEGORY_HARASSMENT, threshold: BLOCK_ONLY_HIGH}]
        ---
        kind: agent
        name: front_desk
        description: Answers in the café, too ☕
        instructions: |
          Help the customers of {app:shop}. It's 100% about books.
          This one is {user:name}, and asks about {topic}.
        guardrails: [Never promise a refund.]
        tools: [price_of]
        skills: [librarian]
        routing: {keywords: [price, book], default: true}
        config: {max_output_tokens: 1000, output_key: last_answer}
        """,
    "functions/shelf.py": """\
        def shelf(title: str) -> str:
            return "Shelf 4"
        """,
    "functions/price_of/main.py": """\
        import json
        from pathlib import Path


        def price_of(title: str) -> dict:
            discount = json.loads(Path(__file__).with_name("discount.json").read_text())
            return {"title": title, "price": len(title) * 3 - discount["amount"]}
        """,
    "functions/price_of/discount.json": '{"amount": 1}\n',
    "weni/agent_definition.yaml": """\
        agents:
          courier:
            name: Courier
            description: Follows parcels.
            instructions: ["Answer each question about a delivery, briefly and kindly."]
            guardrails: [Never tell one customer about the parcel of another.]
            credentials:
              api_key: {label: API key, placeholder: Your key, is_confidential: true}
            constants:
              UNIT: {label: Unit, type: text, max_length: 9, required: true, default: kg}
              SPEED:
                label: Speed
                type: select
                required: false
                default: slow
                options: [{label: Slow, value: slow}, {label: Fast, value: fast}]
            components: [{type: quick_replies, instructions: Offer the next step.}]
            tools:
              - track:
                  name: Track Parcel
                  description: Finds a parcel.
                  source: {path: tools/track, entrypoint: main.Track}
                  parameters:
                    - code: {description: Its code., type: string, required: true}
                    - city: {description: Where to., type: string, contact_field: true}
          order_updates:
            name: Order Updates
            description: Tells customers about their orders.
            language: pt_BR
            pre_processing:
              source: {path: pre_processor, entrypoint: processing.Read}
              result_examples_file: examples.json
            rules:
              shipped:
                display_name: Shipped
                template: order_shipped
                start_condition: The order has left.
                example: Your order has left.
                source: {path: rules/shipped, entrypoint: main.Check}
              delayed:
                display_name: Delayed
                template: order_delayed
                start_condition: The order is late.
                source: {path: rules/delayed, entrypoint: main.Check}
        """,
    "weni/tools/track/main.py": """\
        from weni import Tool
        from weni.responses import TextResponse


        class Track(Tool):
            def execute(self, context):
                return TextResponse(data={"unit": context.constants["UNIT"]})
        """,
    "weni/tools/track/requirements.txt": "six==1.17.0\n",
    "weni/pre_processor/processing.py": """\
        from weni.preprocessor import PreProcessor, ProcessedData


        class Read(PreProcessor):
            def process(self, context):
                return ProcessedData("tel:5550100", dict(context.payload))
        """,
    "weni/pre_processor/examples.json": '[{"urn": "tel:5550100", "data": {"state": "shipped"}}]\n',
    **{
        f"weni/rules/{state}/main.py": f"""\
        from weni.rules import Rule


        class Check(Rule):
            def execute(self, processed):
                return processed.data["state"] == "{state}"

            def get_template_variables(self, processed):
                return {{}}
        """
        for state in ("shipped", "delayed")
    },
}


def play(workspace, model):
    """Make every revision, and the conversations."""
    write_files(workspace, {path: dedent(text) for path, text in _FIRST_FILES.items()})
    _deploy(workspace, "Create every kind", "--env", "prod")
    _talk_before_the_rename(workspace, model)

    _edit(workspace, "agents.yaml", "Order the best offer.", "Order the cheapest offer.")
    _edit(workspace, "agents.yaml", "made-up-key-1", "made-up-key-2")
    _edit(workspace, "functions/price_of/main.py", "* 3", "* 4")
    _edit(workspace, "functions/price_of/discount.json", "1", "2")
    _edit(workspace, "weni/agent_definition.yaml", "default: kg", "default: lb")
    _deploy(workspace, "Change a prompt, a secret, code, an ignored file and a constant")

    workspace.apply("--use-apm", "--target", "tool.price_of")

    _edit(workspace, "agents.yaml", "name: front_desk", f"name: {AGENT}\nrenamed_from: front_desk")
    _edit(workspace, "agents.yaml", "name: compare", "name: weigh\nrenamed_from: compare")
    _edit(workspace, "agents.yaml", "[search, compare]", "[search, weigh]")
    _deploy(workspace, "Rename an agent and a skill")

    # The next apply overwrites these edits by hand.
    workspace.sql("UPDATE skills SET instructions = 'Hotfix', temperature = 1 WHERE name = 'weigh'")
    workspace.sql("UPDATE python_functions SET code = 'def shelf(): 0' WHERE name = 'shelf'")
    workspace.apply()

    # The files take this edit by hand over.
    workspace.sql("UPDATE skills SET description = 'Knows every shelf.' WHERE name = 'librarian'")
    _edit(workspace, "agents.yaml", "Knows the shelves.", "Knows every shelf.")
    _deploy(workspace, "Accept an edit by hand")

    # The next apply mends two damaged rows: one has no mode, and one a link that has no step.
    workspace.sql("UPDATE skills SET exec_mode = NULL WHERE name = 'search'")
    workspace.sql(
        "INSERT INTO agent_skills (agent_id, skill_id) SELECT agents.id, skills.id "
        "FROM agents, skills WHERE agents.name = 'buyer' AND skills.name = 'librarian'"
    )
    workspace.apply()

    # Somebody else makes two rows. The project adopts one, and never touches the other.
    for name in ("gift_wrap", "not_ours"):
        workspace.sql(
            "INSERT INTO skills (id, name, instructions, default_model, exec_mode) "
            "VALUES (:id, :name, 'Made by hand.', 'gpt-4.1', 'LLM')",
            id=f"a{uuid4().hex[1:]}",  # with a letter, SQLite cannot take it for a number
            name=name,
        )
    adopted = "---\nkind: skill\nname: gift_wrap\ninstructions: Wrap the book.\n"
    _edit(workspace, "agents.yaml", "last_answer}\n", f"last_answer}}\n{adopted}")
    _deploy(workspace, "Adopt a skill")

    good = workspace.git("rev-parse", "HEAD")
    _edit(workspace, "agents.yaml", adopted, "")
    _edit(workspace, "agents.yaml", "name: bookshop", "name: bookshop\nforget: [skill.gift_wrap]")
    workspace.git("rm", "-r", "weni")
    _deploy(workspace, "Delete the Weni agents and forget a skill")

    roll_back(workspace, 8)
    workspace.git("checkout", good, "--", ".")
    _edit(workspace, "agents.yaml", "Buy what is missing.", "Buy what has sold out.")
    _deploy(workspace, "Revert what was rolled back, and change a prompt")
    _talk_through_a_skill(workspace, model)


def change_for_the_saved_plan(workspace):
    """Edit the files so that the plan creates, updates, renames, deletes, forgets and uploads."""
    _edit(workspace, "agents.yaml", "name: bookshop", "name: bookshop\nforget: [skill.gift_wrap]")
    gift_wrap = "kind: skill\nname: gift_wrap\ninstructions: Wrap the book.\n"
    _edit(workspace, "agents.yaml", gift_wrap, "kind: tool\nname: stock\n")
    _edit(workspace, "agents.yaml", "tools: [find_book]", "tools: [find_book, stock]")
    _edit(workspace, "agents.yaml", "name: order\n", "name: purchase\nrenamed_from: order\n")
    _edit(workspace, "agents.yaml", "[research, order]", "[purchase, research]")
    _edit(workspace, "agents.yaml", "made-up-header", "made-up-header-2")
    _edit(workspace, "functions/shelf.py", "Shelf 4", "Shelf 5")
    _edit(workspace, "weni/agent_definition.yaml", "Finds a parcel.", "Finds any parcel.")
    definition = workspace.root / "weni/agent_definition.yaml"
    write_files(
        workspace,
        {
            "functions/stock.py": "def stock(title: str) -> int:\n    return 3\n",
            "weni/agent_definition.yaml": definition.read_text().partition("      delayed:")[0],
            "weni/rules/delayed/main.py": None,
        },
    )
    workspace.commit("Make the changes of the saved plan")


def _edit(workspace, path, old, new):
    text = (workspace.root / path).read_text("utf-8")
    assert text.count(old) == 1, (path, old)
    write_files(workspace, {path: text.replace(old, new)})


def _deploy(workspace, message, *flags):
    workspace.commit(message)
    workspace.apply(*flags)


def _talk_before_the_rename(workspace, model):
    user, session = CONVERSATIONS[0]
    state = {"app:shop": "Quire", "user:name": "Zoë", "topic": "prices"}
    model.script(DESK_PROMPT, "Hello, Zoë.", call("price_of", title="Ulysses"), "It costs 20.")
    with in_this_process(workspace, "front_desk") as client:
        client.sessions("POST", user=user, json={"sessionId": session, "state": state})
        client.say("Olá!", user=user, session=session)
        client.say("What does Ulysses cost?", user=user, session=session)


def _talk_through_a_skill(workspace, model):
    user, session = CONVERSATIONS[1]
    two_calls = call("librarian", request="Find Moby-Dick") + call("price_of", title="Moby-Dick")
    model.script(DESK_PROMPT, two_calls, "It is on shelf 4, and costs 34.")
    model.script(LIBRARIAN_PROMPT, call("find_book", title="Moby-Dick"), "Shelf 4.")
    with in_this_process(workspace, AGENT) as client:
        client.say("Have you a book about whales?", user=user, session=session)
