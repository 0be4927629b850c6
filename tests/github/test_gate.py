"""The rule that decides whether an apply goes ahead."""

import pytest

from reconciler.github.gate import Approval, Facts, decide
from reconciler.github.lines import Review, ReviewLine
from reconciler.model.address import Address

DESK, GREETER = Address("agent", "desk"), Address("agent", "greeter")
BRIEF = ReviewLine(DESK, "update", ("instructions",), "Help.", "Be brief.", row_id="7")
WARM = ReviewLine(GREETER, "update", ("instructions",), "Help.", "Be warm.", row_id="8")
GAIN = ReviewLine(DESK, "gain", new="tool.refund")
HELD = BRIEF._replace(revisions=(3,), undoes_rollback=True)
WRITTEN = {(DESK, ("instructions",)): 5}


def shown(*lines, labels=(), revision=4, deletes=False, whole=False, base=None):
    blank = Review(None, revision, None, deletes, "", base)
    keys = blank.key_of_all(lines) if whole else "".join(map(blank.key_of, lines))
    return Approval(Review(None, revision, None, deletes, keys, base), labels)


def instead(**other):
    return Facts([BRIEF._replace(**other)], [shown(BRIEF)])


MASS, UNDO = ["allow-mass-delete"], ["undo-rollback"]
TABLE = {
    "apply": {
        "an empty plan": Facts([]),
        "one review": Facts([BRIEF, GAIN], [shown(BRIEF, GAIN)]),
        "two reviews": Facts([BRIEF, WARM], [shown(BRIEF), shown(WARM)]),
        "a part of a review": Facts([BRIEF], [shown(BRIEF, WARM)]),
        "a review with no database": Facts([BRIEF._replace(row_id="9")], [shown(BRIEF, base="a1")]),
        "a review as old as the history": Facts([BRIEF], [shown(BRIEF)], dropped=4),
        "a review after the last write": Facts([BRIEF], [shown(BRIEF, revision=5)], WRITTEN),
        "another field was written": Facts([WARM], [shown(BRIEF, WARM)], WRITTEN),
        "a long plan": Facts([BRIEF, WARM], [shown(BRIEF), shown(BRIEF, WARM, whole=True)]),
        "a long plan and another": Facts([BRIEF, WARM], [shown(WARM, whole=True), shown(BRIEF)]),
        "a rollback, labelled": Facts([HELD], [shown(HELD, labels=UNDO)]),
        "a digest": Facts([HELD, WARM], has_digest=True),
        "a re-run with a digest": Facts([BRIEF], has_digest=True, is_rerun=True),
        "a needless digest": Facts([], has_digest=False),
        "a mass delete, labelled": Facts(
            [], [shown(labels=MASS, deletes=True)], is_mass_delete=True
        ),
        "a mass delete, by hand": Facts([], is_mass_delete=True, allow_mass_delete=True),
    },
    "skip": {"an outdated commit": Facts([BRIEF], outdated="It is old.", has_digest=True)},
    "stop": {
        "no review": Facts([BRIEF]),
        "one line more": Facts([BRIEF, WARM], [shown(BRIEF)]),
        "another resource": instead(address=GREETER),
        "another action": instead(action="create"),
        "another field": instead(field=("description",)),
        "another old value": instead(old="Patched."),
        "another new value": instead(new="Be rude."),
        "an edit by hand": instead(by_hand=True),
        "an outside apply": instead(revisions=(3,)),
        "another database": instead(row_id="9"),
        "another agent's gain": Facts([GAIN._replace(address=GREETER)], [shown(GAIN)]),
        "a spent review": Facts([BRIEF], [shown(BRIEF)], WRITTEN),
        "a spent review with no database": Facts([BRIEF], [shown(BRIEF, base="a1")], WRITTEN),
        "a review older than the history": Facts([GAIN], [shown(GAIN)], dropped=5),
        "a spent long plan": Facts([BRIEF], [shown(BRIEF, whole=True)], WRITTEN),
        "a part of a long plan": Facts([BRIEF], [shown(BRIEF, WARM, whole=True)]),
        "a rollback, unlabelled": Facts([HELD], [shown(HELD)]),
        "a rollback in a long plan": Facts([HELD], [shown(HELD, whole=True)]),
        "a rollback that was not shown": Facts([HELD], [shown(BRIEF, labels=UNDO)]),
        "a label on another": Facts([HELD], [shown(HELD), shown(WARM, labels=UNDO)]),
        "a rollback in a re-run": Facts([HELD], has_digest=True, is_rerun=True),
        "a wrong digest": Facts([BRIEF], [shown(BRIEF)], has_digest=False),
        "a blocked plan": Facts([BRIEF], blocked=["It is protected."], has_digest=True),
        "a mass delete": Facts([], [shown(deletes=True)], is_mass_delete=True),
        "a label with no deletion": Facts([], [shown(labels=MASS)], is_mass_delete=True),
    },
}


@pytest.mark.parametrize(("action", "case"), [(a, case) for a in TABLE for case in TABLE[a]])
def test_the_verdict(action, case):
    verdict = decide(TABLE[action][case])
    assert (verdict.action, bool(verdict.reasons)) == (action, action != "apply")
