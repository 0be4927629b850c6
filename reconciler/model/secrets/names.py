"""The names that mark a value as a secret, and the words that stand in for one."""

import re

MASK = "(sensitive)"
KEEP = "${keep}"
ENV_REFERENCE = re.compile(r"\$\{env:([^}\s]+)\}")

_SECRET_NAME = re.compile(
    r"secret|passw|pwd|passphrase|credential|authori[sz]ation|cookie|bearer|signature"
    r"|token(?!s|i[sz])|(api|access|auth|refresh)[-_ ]?tokens"
    r"|(api|access|private)[-_ ]?key|(?<![a-z])(keys?|auth|dsn|pass|pat|pin|psk|jwt|salt)$"
    r"|(?-i:[a-z]Key)$|headers$",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(
    r"^(?!.*secret.ur).*([-_ ]|(?-i:[a-z](?=[A-Z])))"
    r"(ur[li]|endpoint|host|type|method|name|field|file|path|ttl|limit|budget|length|seconds"
    r"|expiry|timeout|retries|min|max|count|regex|pattern|policy|scopes?"
    r"|(price|cost|amount|rate|fee|size|total|usage)s?)$"
    r"|^--no-|^(sort|partition|foreign|idempotency)[-_]?key$",
    re.IGNORECASE,
)
# Other words that start as a secret's name does, such as `secretary` and `passwordless`.
_DERIVED_WORD = (
    r"(?i)(secret|password|credential)(ar(y|ies|iat|ial)|ive|ly|less|ing|ed)(?-i:(?![a-z]))"
)
# A name that starts with a loose word for a secret and ends with a word for something else.
_ONLY_MENTIONS = (
    r"(?i)(?!.*(secret|pass|pwd|key))"
    r".*(token|cookie|credential|authori[sz]ation|signature)s?([-_ ]|(?-i:(?=[A-Z])))"
    r"(?!(.*[-_ ])?(code|value|number|id)$)(?P<rest>[a-z].*)"
)
_PATH = r"(~|\.{1,2})?(/\.?[a-z][a-z_.-]{0,30}\d{0,4})+/?"
_NUMBER_HOST_OR_ADDRESS = r"-?\d{1,5}(\.\d+)?|([a-z.+_-]+@|\.)?([a-z-]{1,30}\d{0,2}\.)+[a-z]{2,8}"
_PLAINLY_SECRET = re.compile(
    r"(secret|password|passwd|(pass|secret[-_])phrase|pwd|[-_]pass|token|authori[sz]ation"
    r"|(api|access|private|secret|signing|encryption|license)[-_ ]?key)"
    r"([-_](prod|production|live|staging|test|dev|old|new|\d+))?$",
    re.IGNORECASE,
)
_COUNTED_OR_PAGING = re.compile(
    r"((next|prev|previous|page|paging|pagination|continuation|cursor|max|min|stop|pad|eos|bos)"
    r"[-_]?)+tokens?",
    re.IGNORECASE,
)
# A list, because any other word after "Authorization:" could be a weak key.
_WHO_MAY = re.compile(
    r"(any|every|no)[-_]?(one|body)|all|self|staff|public|anonymous|finance|legal|security|support"
    r"|((team|shift|store|senior)[-_]?)?(manager|supervisor|lead|admin|administrator|owner|director"
    r"|agent|human|user|customer|employee|operator|approver|reviewer|member|guest|editor|viewer)s?"
    r"|yes|no|never|always|auto|automatic|manual|needed|mandatory|granted|approved|denied|pending",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r" (a|an|and|the|to|is|are|have|not?|for|of|it|you) ", re.IGNORECASE)
_AROUND_REFERENCES = re.compile(r"(\$\{env:[^}\s]+\})")
_SCHEME = re.compile(r"\s*(bearer|basic|token|apikey)?[\s:]*", re.IGNORECASE)


def is_secret_name(name: str) -> bool:
    """Whether a variable, key or flag of this name may hold a secret."""
    return _SECRET_NAME.search(name) is not None


def holds_secret(name: str) -> bool:
    if not is_secret_name(name) or is_about_a_secret(name):
        return False
    return is_secret_name(re.sub(_DERIVED_WORD, "word", name))


def only_mentions_secret(name: str) -> bool:
    """Whether the name may be of something else, as `cookie_domain` is and `token_shop` is not."""
    found = re.fullmatch(_ONLY_MENTIONS, name)
    return bool(found and not is_secret_name(found["rest"]) and not is_plainly_secret(name))


def holds_secret_value(name: str, value: object) -> bool:
    """As `holds_secret`, but a value that is plainly harmless settles a name that is in doubt."""
    if not holds_secret(name):
        return False
    if re.search("(?i)(dir|directory|folder|root|home)$", name) and re.fullmatch(_PATH, str(value)):
        return False
    is_harmless = re.fullmatch(f"{_PATH}|{_NUMBER_HOST_OR_ADDRESS}", str(value))
    return not (is_harmless and only_mentions_secret(name))


def is_about_a_secret(name: str) -> bool:
    """Whether the name only says something about a secret, as `token_url` does."""
    return _ABOUT_A_SECRET.search(name) is not None


def is_plainly_secret(name: str) -> bool:
    """Whether the name means nothing else, even in code. `sort_key` and `auth` often do."""
    return _PLAINLY_SECRET.search(name) is not None


def names_secrets(name: str) -> bool:
    """As `is_plainly_secret`, but also for a name such as `API_KEYS`, of several."""
    return is_plainly_secret(name) or (name[-1:] in "sS" and is_plainly_secret(name[:-1]))


def is_counted_or_paging(name: str) -> bool:
    """Whether the name is of a model's tokens or of a place in a list, as `next_token` is."""
    return _COUNTED_OR_PAGING.fullmatch(name) is not None


def says_who_may(name: str, value: str) -> bool:
    """Whether this is a rule such as `Authorization: manager`, and not the HTTP header."""
    return name.lower() in ("authorization", "authorisation") and bool(_WHO_MAY.fullmatch(value))


def is_sample(value: str) -> bool:
    """Whether a value is too short for a secret, or only names one, as `your_api_key` does."""
    return len(value) < 6 or (
        len(value) < 30 and is_secret_name(value) and not re.search(r"\d", value)
    )


def is_sentence(value: str) -> bool:
    return _SENTENCE.search(value) is not None


def mask_literals(text: str) -> str:
    """Hide all but the `${env:NAME}` references and a scheme such as `Bearer` beside them."""
    if not ENV_REFERENCE.search(text):
        return MASK if text else text
    return "".join(
        part if ENV_REFERENCE.fullmatch(part) or _SCHEME.fullmatch(part) else MASK
        for part in _AROUND_REFERENCES.split(text)
    )
