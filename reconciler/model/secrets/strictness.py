"""How much a name says about the values that are gathered under it or computed for it."""

import re
from enum import Enum, auto
from functools import lru_cache

from reconciler.model.secrets.literals import is_key_like
from reconciler.model.secrets.names import holds_secret, is_counted_or_paging, names_secrets

_PASSWORD = re.compile(
    r"(passw(or)?d|(pass|secret)[-_ ]?phrase|pwd|[-_]pass)"
    r"([-_](prod|production|live|staging|test|dev|old|new|\d+))?$",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(r"credentials?$", re.IGNORECASE)
_DATE_OR_ARN = re.compile(r"\d{4}-\d\d-\d\dT|arn:")
_ID = re.compile(r"""(?i:(?<!session)(?<!session[-_]))((?<![a-zA-Z])(id|ID)|Id)["']?( ?[:=])? *$""")
_LONG_KEY = re.compile(
    r"[\da-f]{16}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?<![a-z\d])(?=[a-z\d]{16})[a-z]*+(\d++[a-z]++){3}",
    re.IGNORECASE,
)


class Strictness(Enum):
    HINT = auto()  # `WEATHER_KEY`, `auth` or `headers`, under which only a long key is a secret
    PAGING = auto()  # `next_token`, whose fallback may be a word such as "start"
    TOKENS = auto()  # they may be a model's, so a short key does not count
    CREDENTIALS = auto()  # they hold a user's name and a host as well
    SECRET = auto()
    PASSWORDS = auto()  # every value among them is one

    def is_key(self, value: str) -> bool:
        """Whether the value is a secret by its looks, wherever it stands under the name."""
        if self is Strictness.HINT:
            return is_long_key(value)
        if self is Strictness.CREDENTIALS and _DATE_OR_ARN.match(value):
            return False
        return is_key_like(value, 16 if self is Strictness.TOKENS else 8)

    def is_sure_of(self, value: str) -> bool:
        """Whether a value that is masked under the name is also warned of."""
        if self is Strictness.CREDENTIALS:
            return is_long_key(value)
        if self is Strictness.PASSWORDS:
            return is_key_like(value)
        return self is not Strictness.HINT and " " not in value

    def spares(self, label: str) -> bool:
        """Whether an entry with this label is shown, as `tenant_id` is among credentials."""
        return self in (Strictness.HINT, Strictness.CREDENTIALS) and bool(_ID.search(label))


@lru_cache(maxsize=4096)
def strictness_of(name: str) -> Strictness | None:
    """None for a name that holds no secret."""
    one = name[:-1] if name.endswith(("s", "S")) else name
    if names_secrets(name):
        if name.lower().endswith("tokens"):
            return Strictness.TOKENS
        if one != name and is_password(one):
            return Strictness.PASSWORDS
        return Strictness.PAGING if is_counted_or_paging(name) else Strictness.SECRET
    if _CREDENTIALS.search(name):
        return Strictness.CREDENTIALS
    return Strictness.HINT if holds_secret(name) or holds_secret(one) else None


def is_password(name: str) -> bool:
    """Whether it names a secret that a person chooses, which may be any words."""
    return _PASSWORD.search(name) is not None


def is_long_key(value: str) -> bool:
    """Whether it has a digest, a UUID or as long a mix of letters and digits, and no space."""
    return bool(is_key_like(value, 16) and _LONG_KEY.search(value) and value[:4] != "arn:")
