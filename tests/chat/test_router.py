"""Who gets a message."""

import pytest

from reconciler.model.errors import WowbitsError
from reconciler.model.kinds import Agent
from reconciler.runtime.router import Router
from tests.chat.team import DOCS, REVIEW, TEAM, specialist
from tests.runtime.servers import deploy
from tests.support.documents import project
from tests.support.workspace import fields_of


def router(*agents):
    return Router({a["name"]: Agent.from_fields(a["name"], a) for a in agents})


@pytest.mark.parametrize(
    ("message", "agent", "rest"),
    [
        ("@docs review this", "docs", "review this"),
        ("  @DOCS, please", "docs", "please"),
        ("@docs: one\ntwo", "docs", "one\ntwo"),
        ("@docs. write it", "docs", "write it"),
        ("@docs?! hello", "docs", "hello"),
        ("@docs .env is missing", "docs", ".env is missing"),
        ("@docs。你好", "docs", "你好"),
        ("@docs-v2 hello", "docs-v2", "hello"),
        ("@Front Desk hello", "Front Desk", "hello"),
        ("@review def add(a, b): return a - b", "review", "def add(a, b): return a - b"),
        ("@review @cache\ndef f(): ...", "review", "@cache\ndef f(): ..."),
    ],
)
def test_a_mention_picks_the_agent_and_is_taken_off(message, agent, rest):
    others = specialist("docs-v2", "v2"), specialist("Front Desk", "desk")
    assert router(*TEAM, *others).route(message) == (agent, rest)


def test_of_names_that_differ_in_case_the_exact_one_wins():
    both = router(DOCS, specialist("Docs", "other"))
    assert [both.route(f"@{name} hi").agent for name in ("Docs", "docs")] == ["Docs", "docs"]


@pytest.mark.parametrize(
    "message",
    [
        "Write to help@docs.example.com",
        "docs@example.com has bounced",
        "What does @property do?",
        "@docs\ndef page(): ...",
        "@dataclass\r\nclass Point:\r\n    x: int",
        "@staticmethod\n@cache\ndef f(): ...",
        "@staticmethod def f(): ...",
        "@app.route('/') fails",
        "@cache(maxsize=2) is slow",
        "@types/node is missing",
    ],
)
def test_an_address_or_a_decorator_is_not_a_mention(message):
    assert router(*TEAM).route(message) == ("general", message)


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ("@reveiw this", 'There is no agent @reveiw. Did you mean "@review"?'),
        ("@reviw. hi", 'There is no agent @reviw. Did you mean "@review"?'),
        ("@hlep", 'There is no agent @hlep. Did you mean "@help"?'),
        ("@zzz this", "There is no agent @zzz. @help lists them."),
        ("@review", "Write your message after @review."),
    ],
)
def test_a_mention_that_leads_nowhere_says_why(message, error):
    with pytest.raises(WowbitsError) as raised:
        router(*TEAM).route(message)
    assert str(raised.value) == error


@pytest.mark.parametrize(
    ("message", "agent"),
    [
        ("REVIEW this!", "review"),
        ("a preview, reviewed", "general"),
        ("Find   bugs, please", "review"),
        ("find the bugs", "general"),
        ("uma TRADUCAO", "translate"),
        ("the réadme", "docs"),
        ("port it to C++", "translate"),
        ("port it to C", "general"),
    ],
)
def test_keywords_are_whole_words_in_any_case_or_accent(message, agent):
    assert router(*TEAM, specialist("translate", "tradução", "c++")).route(message).agent == agent


@pytest.mark.parametrize(
    ("keyword", "has_it", "lacks_it"),
    [
        (".net", "Is it .NET?", "net income"),
        ("net", "Well...net income", "port it to .net"),
        ("退款", "我要退款", "退出付款"),
        ("vpn", "我的vpn坏了", "我的vpns"),
        ("バス", "バスで行く", "ハスの花"),
        ("환불", "환불을 원해요", "환영"),
        ("ข้าว", "กินข้าวไหม", "อ่านข่าว"),
        ("काम", "मेरा काम करो", "कम करो"),
        ("كتب", "كَتَبَ", "مكتب"),
    ],
)
def test_a_keyword_is_found_as_its_script_spells_words(keyword, has_it, lacks_it):
    team = router(*TEAM, specialist("own", keyword))
    assert [team.route(message).agent for message in (has_it, lacks_it)] == ["own", "general"]


@pytest.mark.parametrize(
    ("message", "agent"),
    [
        ("review the readme", "review"),
        ("the readme needs a review", "docs"),
        ("review the readme and document it", "docs"),
        ("in the readme, find bugs", "review"),
    ],
)
def test_the_most_words_win_and_then_the_earliest(message, agent):
    assert router(*TEAM).route(message).agent == agent


def test_an_unmatched_message_goes_to_the_default_else_the_previous_else_nobody():
    assert router(*TEAM).route("hello", previous="docs").agent == "general"
    assert router(REVIEW, DOCS).route("hello", previous="docs").agent == "docs"
    for previous in (None, "gone"):
        with pytest.raises(WowbitsError, match="Begin the message with one of: @review, @docs"):
            router(REVIEW, DOCS).route("hello", previous)


@pytest.mark.parametrize(
    "keys",
    [
        {"status": "INACTIVE"},
        {"status": "MAINTENANCE"},
        {"weni": {"rules": [{"key": "late", "function": "late"}]}},
    ],
)
def test_only_active_agents_without_rules_take_part(keys):
    team = router(*TEAM, specialist("sales", "price", **keys))
    assert team.route("the price?").agent == "general"
    assert "sales" not in team.listing()


def test_routing_shows_in_the_plan(sqlite_workspace):
    deploy(sqlite_workspace, DOCS)
    changed = DOCS | {"routing": {"keywords": ["readme"], "default": True}}
    sqlite_workspace.define(project(), changed)
    assert fields_of(sqlite_workspace.plan(), "agent.docs") == {
        "routing.default": (False, True),
        "routing.keywords": (["document", "readme"], ["readme"]),
    }


def test_validation_reports_two_defaults_and_a_keyword_claimed_twice(sqlite_workspace):
    sqlite_workspace.define(*TEAM, specialist("spare"), specialist("audit", "Réview"))
    errors = sqlite_workspace.fails("validate")
    assert "agent.general and agent.spare are the default" in errors
    assert "agent.audit" in errors and "claim the keyword" in errors
