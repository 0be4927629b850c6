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
_NO_SECRET_NAME = r"^--no-|^(sort|partition|foreign|idempotency)[-_]?key$"
_ABOUT_A_SECRET = re.compile(
    r"^(?!.*secret.ur).*([-_ ]|(?-i:[a-z](?=[A-Z])))"
    r"(ur[li]|endpoint|host|type|method|name|field|file|path|ttl|limit|budget|length|seconds"
    r"|expiry|timeout|retries|min|max|count|regex|pattern|policy|scopes?)$"
    rf"|{_NO_SECRET_NAME}",
    re.IGNORECASE,
)
# Other words that start as a secret's name does, such as `secretary` and `passwordless`.
_DERIVED_WORD = (
    r"(?i)(secret|password|credential)(ar(y|ies|iat|ial)|ive|ly|less|ing|ed)(?-i:(?![a-z]))"
)
_LAST_WORD = r"(?i).*([-_ ]|(?-i:[a-z](?=[A-Z])))"
_NAMES_AMOUNT = (
    rf"{_LAST_WORD}(price|cost|amount|rate|fee|size|total|usage|weight|decimal|quota|age|lifetime"
    r"|interval|window|threshold|version|port|ms|minute|hour|days|attempt)s?"
    r"|(.*[-_ ])?(day|week|month|year|season|annual|low|high|band|first|second)(ly)?[-_ ]pass"
)
# These words have everyday meanings too, which `secret`, `password` and `api_key` do not have.
_LOOSE = r"(?i)(?!.*(secret|pass|pwd|key)).*(token|cookie|credential|authori[sz]ation|signature)"
_AMOUNT = r"[-$€£]?\d{1,9}(,\d{3})*(\.\d+)?(e-?\d\d?)?( ?[A-Za-z%]{0,7}(/[a-z]{1,7})?)?"
_PATH = r"(~|\.{1,2})?(/\.?[a-z][a-z_.-]{0,30}\d{0,4})+/?"
_HOST = r"\.?([a-z-]{1,30}\d{0,2}\.)+[a-z]{2,8}"
# The ending of a name, and the only kind of value that it excuses.
_PROMISES = (
    (_NAMES_AMOUNT, _AMOUNT),
    (r"(?i).*(dir|directory|folder|root|home)", _PATH),
    (rf"{_LOOSE}.*(domain|server|issuer|audience|origin|realm)s?", _HOST),
    (rf"{_LOOSE}.*(mail|sender|contact|owner)s?", rf"[a-z.+_-]+@{_HOST}"),
    (rf"{_LOOSE}s?[-_ ](?!.*(code|value|number|id|pin)$)[a-z].*", rf"\d\d?(\.\d+)?|{_PATH}"),
)
HEXADECIMAL_KEY = r"(?=\d*[a-fA-F])[\da-fA-F]{24,}"
# What is said of a secret when it is the subject of a request, an error or an article.
_TOPIC = (
    r"(?i)(?<![a-z])(forgot(ten)?|lost|reset|change|recover|invalid|expired|missing|wrong|incorrect"
    r"|bad|weak|revoked|errors?|see|article|ticket)(?![a-z])"
)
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


def holds_secret_value(name: str, value: object) -> bool:
    """As `holds_secret`, but a harmless ending counts only with the value that it promises."""
    if holds_secret(name):
        return not is_as_promised(name, value)
    return is_secret_name(name) and belies_name(name, value)


def is_as_promised(name: str, value: object) -> bool:
    """Whether the value is what the name's ending says, as a number is for `token_price`."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return names_amount(name) and all(is_as_promised(name, item) for item in items)
    return any(
        re.fullmatch(kind, str(value)) and re.fullmatch(ending, name) for ending, kind in _PROMISES
    )


def belies_name(name: str, value: object) -> bool:
    """Whether a key stands where the name promises something else, such as a type or a limit."""
    is_key = isinstance(value, str) and re.fullmatch(HEXADECIMAL_KEY, value)
    return bool(is_key) and not re.search(_NO_SECRET_NAME, name, re.IGNORECASE)


def describes_secret(label: str, value: object) -> bool:
    """Whether an entry below a secret's name only describes it, as its `type` or `host` does."""
    name = f"auth_{label}"
    return is_as_promised(name, value) or (is_about_a_secret(name) and not belies_name(name, value))


def names_amount(name: str) -> bool:
    return re.fullmatch(_NAMES_AMOUNT, name) is not None


def is_topic(words: str) -> bool:
    """Whether a secret is only talked about, as in "Invalid token" and `forgot_password`."""
    return re.search(_TOPIC, words) is not None


def is_reference(words: str, value: str) -> bool:
    """Whether the value is the code of an error or an article, and the words before it say so."""
    return bool(re.fullmatch(r"[A-Z]{1,6}[-_]?\d{3,8}", value)) and is_topic(words)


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
