"""The hidden first line of what we post: whose post it is, and what a plan showed.

Only the first line is ever read, and no text of a user's can get there.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Literal, cast

import msgspec

from reconciler.github.lines import Review
from reconciler.model.digests import canonical

Purpose = Literal["plan", "apply", "drift", "eval"]


@dataclass(frozen=True)
class Mark:
    """There is one post for each purpose, project folder and `--env`."""

    purpose: Purpose
    folder: str
    env: str | None
    review: Review | None = field(default=None, compare=False)  # of a plan
    deployed: bool = field(default=False, compare=False)  # whether it tells of a successful apply

    def line(self) -> str:
        text = canonical([self.folder, self.env, self.deployed, msgspec.to_builtins(self.review)])
        # Only a string can hold these characters, and to a JSON parser the escape is the same.
        safe = re.sub(r"[-<>@]", lambda found: f"\\u{ord(found[0]):04x}", text)
        return f"<!-- wowbits:{self.purpose}:2 {safe} -->"


def read_mark(body: str) -> Mark | None:
    """A mark of version 1 still says whose post it is, but it holds no review."""
    found = re.match(r"<!-- wowbits:(plan|apply|drift|eval):([12]) (.*?) -->", body)
    if not found:
        return None
    try:
        folder, env, deployed, fields = json.loads(found[3])
        review = msgspec.convert(fields, Review | None) if found[2] == "2" else None
    except (ValueError, TypeError, msgspec.ValidationError):
        return None  # somebody has edited it, so it vouches for nothing
    return Mark(cast(Purpose, found[1]), folder, env, review, deployed)
