"""The command against a GitHub that is slow, limited or elsewhere."""

import pytest
from jsonschema import ValidationError

from tests.github.fake import FakeGitHub, Reply, refusal
from tests.github.shop import edit_by_hand, start

CREATE, LIST = "issues/create-comment", "issues/list-comments"


@pytest.fixture
def pull(new_hub):
    return new_hub.open(start)


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [
        (refusal(403, "Secondary rate limit", retry_after="7"), 7),
        (refusal(429, "Too many requests", retry_after="11"), 11),
        (refusal(403, "Limit", x_ratelimit_remaining="0", x_ratelimit_reset="1090"), 91),
        (refusal(403, "You have exceeded a secondary rate limit"), 60),
    ],
)
def test_a_rate_limit_is_waited_out(new_hub, pull, pauses, monkeypatch, limit, seconds):
    monkeypatch.setattr("reconciler.github.api.time", lambda: 1000)
    new_hub.github.next_time(CREATE, limit)
    assert new_hub.plan(pull).code == 0
    assert pauses == [seconds]
    assert "5 to create" in new_hub.comment(pull)


@pytest.mark.parametrize(("seconds", "tries"), [("2", 5), ("3600", 1)])
def test_a_rate_limit_that_lasts_is_given_up_on(new_hub, pull, seconds, tries):
    new_hub.github.next_time(LIST, *[refusal(429, "Too many", retry_after=seconds)] * 9)
    run = new_hub.plan(pull)
    assert (run.code, new_hub.github.requests.count(LIST)) == (1, tries)
    assert f"Run the job again in {seconds} seconds" in run.log


def test_a_missing_permission_is_named_and_not_retried(new_hub, pull):
    new_hub.github.next_time(CREATE, refusal(403, "Resource not accessible by integration"))
    run = new_hub.plan(pull)
    assert (run.code, new_hub.github.writes) == (1, [CREATE])
    assert "`pull-requests: write`" in run.log
    assert "5 to create" in run.summary


def test_a_timeout_after_a_create_makes_no_second_comment(new_hub, pull, monkeypatch):
    def never_answer(carry_out):
        reply = carry_out()
        new_hub.github.stopping.wait()
        return reply

    monkeypatch.setattr("reconciler.github.api.TIMEOUT", 2)
    new_hub.github.next_time(CREATE, never_answer)
    run = new_hub.plan(pull)
    assert (run.code, new_hub.github.writes) == (0, [CREATE])
    assert "timed out" in run.log
    assert len(new_hub.comments(pull, "plan")) == 1


def test_a_create_that_did_not_land_is_repeated(new_hub, pull):
    new_hub.github.next_time(CREATE, refusal(502, "Bad gateway"))
    assert (new_hub.plan(pull).code, new_hub.github.writes) == (0, [CREATE, CREATE])
    assert len(new_hub.comments(pull, "plan")) == 1


def test_an_error_after_an_issue_was_created_makes_no_second_one(hub):
    edit_by_hand(hub, "desk", "Patched at night.")
    hub.github.next_time("issues/create", lambda carry_out: carry_out()._replace(status=502))
    assert (hub.drift().code, len(hub.github.issues)) == (0, 1)


def test_enterprise_server_has_its_api_under_a_path(new_hub, pull):
    new_hub.github.prefix, new_hub.github.graphql_path = "/api/v3", "/api/graphql"
    for number in range(100):
        new_hub.github.add_comment(pull.number, "reviewer", f"Remark {number}")
    new_hub.plan(pull)
    new_hub.merge(pull)
    assert new_hub.apply().outputs["revision"] == "1"
    assert f"({new_hub.github.address}/example/agents/actions/runs/2)" in new_hub.comment(
        pull, "apply"
    )


def test_the_token_goes_to_no_other_server(new_hub, pull, description):
    with FakeGitHub(description, None).serving() as other:
        url = f"{other.address}/repos/example/agents/issues/1/comments"
        next_page = Reply(200, [], (("Link", f'<{url}>; rel="next"'),))
        redirect = Reply(307, {}, (("Location", url),))
        new_hub.github.next_time(LIST, lambda _: next_page, lambda _: redirect)
        assert "is not under" in new_hub.plan(pull).log
        assert "401" in new_hub.plan(pull).log
    assert other.requests == []


def test_an_answer_that_is_not_json_is_named(new_hub, pull):
    new_hub.github.next_time("pulls/get", lambda _: Reply(200, b"<html>Sign in</html>"))
    assert "is not JSON. Check GITHUB_API_URL" in new_hub.plan(pull).log


@pytest.mark.parametrize(
    ("operation", "body"),
    [
        ("graphql", {"data": None}),
        ("graphql", {"errors": "Broken"}),
        ("graphql", []),
        ("pulls/get", {"message": "Hello"}),
        (LIST, {"message": "Hello"}),
        (LIST, [{"id": 1, "body": 2}]),
    ],
)
def test_an_answer_of_the_wrong_shape_is_named(new_hub, pull, operation, body):
    new_hub.plan(pull)
    new_hub.github.next_time(operation, lambda _: Reply(200, body))
    run = new_hub.plan(pull)
    assert run.code == 1
    assert "is not what GitHub's API describes" in run.log


def test_the_description_rejects_what_github_would_not_take_or_send(description):
    path = "/repos/example/agents/issues/1/comments"
    with pytest.raises(ValidationError, match="'body' is a required property"):
        description.check_request("POST", path, {}, {"text": "Hello"})
    with pytest.raises(KeyError, match="limit"):
        description.check_request("GET", path, {"limit": "100"}, None)
    operation = description.check_request("POST", path, {}, {"body": "Hello"})
    with pytest.raises(ValidationError, match="not of type 'integer'"):
        description.reply(operation, 201, {"id": "one"})
    with pytest.raises(KeyError, match="author"):
        description.reply(operation, 201, {"author": "me"})
