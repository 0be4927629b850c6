"""Made-up keys. They are built when a test runs, so that the repository holds none."""

from string import ascii_letters, ascii_uppercase, digits

_ANY = ascii_letters + digits
_SHAPES = [
    ("sk-", 48, _ANY),
    ("sk-proj-", 40, _ANY),
    ("sk-", 32, "0123456789abcdef"),
    ("sk-ant-api03-", 95, _ANY),
    ("sk_live_", 24, _ANY),
    ("ghp_", 36, _ANY),
    ("gsk_", 52, _ANY),
    ("AIza", 35, _ANY),
    ("AKIA", 16, ascii_uppercase + "234567"),
    ("glpat-", 20, _ANY),
    ("", 40, _ANY),
]


def made_up_key(random):
    start, length, alphabet = random.choice(_SHAPES)
    return start + "".join(random.choices(alphabet, k=length))


def made_up_password(random):
    """It has no shape, so only its name or its place can give it away."""
    return f"hunter{random.randrange(10**5, 10**6)}"
