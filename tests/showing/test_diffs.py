import difflib
from random import Random

import pytest

from reconciler.render.diffs import diff_lines, unified_diff
from reconciler.render.lines import plain
from reconciler.reporting.matching import Matcher


@pytest.mark.parametrize("kinds", [2, 30, 10_000])
def test_a_diff_of_any_size_leads_from_the_old_text_to_the_new(kinds):
    random = Random(kinds)
    for size in (0, 1, 20, 300, 3000):
        old = [str(random.randrange(kinds)) for _ in range(size)]
        new = [x for line in old for x in random.choices([[line], [], ["+", line]], [18, 1, 1])[0]]
        rebuilt = []
        for operation, i, j, k, m in Matcher(old, new).get_opcodes():
            rebuilt += old[i:j] if operation == "equal" else new[k:m]
        assert rebuilt == new


def test_every_second_line_of_thousands_shows_only_what_changed():
    old = [f"Rule {n} holds." for n in range(2000)]
    new = [line.replace("holds", "fails") if n % 2 else line for n, line in enumerate(old)]
    lines = diff_lines("\n".join(old), "\n".join(new), 2, prose=True)
    added = [plain(line) for line in lines if line.sign == "+"]
    assert added == [f"Rule {n} {{+fails+}}." for n in range(1, 2000, 2)]


def test_one_word_in_a_very_long_line_is_pointed_out():
    filler = "word " * 20_000
    old, new = map(plain, diff_lines(f"{filler}a {filler}", f"{filler}b {filler}", 2, prose=True))
    assert "[-a-]" in old and "{+b+}" in new
    assert "[99,600 unchanged characters]" in new
    assert len(new) < 1000


@pytest.mark.parametrize(
    ("old", "new"), [("", "a"), ("", "a\nb\n"), ("a\n", ""), ("a\nb\n" * 9, "a\nb\n" * 9 + "c")]
)
def test_the_diff_in_json_is_a_unified_one(old, new):
    sides = (text.split("\n") if text else [] for text in (old, new))
    assert unified_diff(old, new) == "\n".join(list(difflib.unified_diff(*sides, lineterm=""))[2:])
