"""The hidden first line of what we post: whose post it is, and what a plan showed.

Only the first line is ever read, and no text of a user's can get there.
"""

import json
import re
from dataclasses import asdict, dataclass, field
from typing import Literal, cast

from reconciler.github.record import Record
from reconciler.model.digests import canonical

Purpose = Literal["plan", "apply", "drift"]


@dataclass(frozen=True)
class Mark:
    """There is one post for each purpose, project folder and `--env`."""

    purpose: Purpose
    folder: str
    env: str | None
    record: Record | None = field(default=None, compare=False)  # of a plan
    deployed: bool = field(default=False, compare=False)  # whether it tells of a successful apply

    def line(self) -> str:
        record = asdict(self.record) if self.record else None
        text = canonical([self.folder, self.env, self.deployed, record])
        # Only a string can hold these characters, and to a JSON parser the escape is the same.
        safe = re.sub(r"[-<>@]", lambda found: f"\\u{ord(found[0]):04x}", text)
        return f"<!-- wowbits:{self.purpose}:1 {safe} -->"


def read_mark(body: str) -> Mark | None:
    found = re.match(r"<!-- wowbits:(plan|apply|drift):1 (.*?) -->", body)
    if not found:
        return None
    try:
        folder, env, deployed, fields = json.loads(found[2])
        record = Record(**fields) if fields else None
    except (ValueError, TypeError):  # somebody has edited it, so it vouches for nothing
        return None
    return Mark(cast(Purpose, found[1]), folder, env, record, deployed)
