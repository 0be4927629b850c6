"""The agents that the chat tests talk to."""

from tests.support.documents import agent


def specialist(name, *keywords, **keys):
    """Its prompt is its name in angle brackets. Without keywords, it is the default."""
    routing = {"keywords": list(keywords), "default": not keywords}
    return agent(name, instructions=f"<{name}>", routing=routing, **keys)


GENERAL = specialist("general", description="Takes the rest.")
REVIEW = specialist("review", "review", "find bugs", description="Reads [b]code[/b].\nAnd more.")
DOCS = specialist("docs", "readme", "document")
TEAM = (GENERAL, REVIEW, DOCS)
