"""In every format, what users and models wrote stays text, and holds no secret."""

import json
from xml.etree import ElementTree

import pytest

from reconciler.model.errors import WowbitsError
from reconciler.render.evals import eval_junit, eval_markdown, eval_text
from reconciler.render.markup import size
from reconciler.reporting.evals import (
    VERDICTS,
    CaseReport,
    EvalReport,
    Tally,
    TrialReport,
    read_report,
    report_data,
    showable,
)
from tests.github.rendered import Rendered

KEY = "ghp_" + "8FyXq2Lm9Zt4Rb7Nc1Vd5Kp3Hs6Wj0Ae2Ug4"
ODD = f"@ada #1 ``` <img src=x>\n```\n# [a](//b) </details>\x1b[2J\0 ]]> <!-- {KEY}"


def report_with(text, verdicts=VERDICTS):
    before, now = (TrialReport((text,), (text, word), 10, 2, None) for word in ("a b", "a c"))
    cases = (
        CaseReport(
            text, text, v, Tally(3, 3), Tally(0, 3), v in VERDICTS[:3], text, True, before, now
        )
        for v in verdicts[::-1]
    )
    return showable(EvalReport(tuple(cases), text, (text,), (text,)))


def test_text_stays_text():
    report = report_with(ODD)
    markdown, junit = eval_markdown(report), eval_junit(report)
    for shown in (
        eval_text(report, colour=False),
        markdown,
        junit,
        json.dumps(report_data(report)),
    ):
        assert KEY not in shown
        assert "\x1b" not in shown
    page, harmless = Rendered(markdown), Rendered(eval_markdown(report_with("word")))
    assert (page.tags, page.prose, page.comments) == (harmless.tags, harmless.prose, [])
    suite = ElementTree.fromstring(junit.encode())[0]
    assert [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] == [
        "7",
        "2",
        "1",
        "1",
    ]


@pytest.mark.parametrize("text", ["word", "`" * 5000, "\U000e0001" * 5000])
def test_a_comment_leads_with_regressions_and_keeps_to_its_size(text):
    report = report_with(text, VERDICTS * 2 if len(text) > 4 else VERDICTS * 100)
    markdown = eval_markdown(report, budget=65_000, rest="See the run.")
    assert size(markdown) <= 65_000
    assert Rendered(markdown).prose.split("[!")[1].startswith("CAUTION]\nRegressed")


def test_a_report_is_read_back_only_if_it_is_one():
    report = report_with("word")
    data = report_data(report)
    assert read_report(json.dumps(data).encode()) == report
    for wrong in ({"model_calls": "<b>"}, {"cases": [data["cases"][0] | {"verdict": "@ada"}]}):
        with pytest.raises(WowbitsError, match="not what this version"):
            read_report(json.dumps(data | wrong).encode())
