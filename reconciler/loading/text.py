"""Whether a file's bytes are text that a database can store."""

from pathlib import Path

from reconciler.model.errors import Diagnostic, Place


def not_text(content: bytes, file: Path | str) -> Diagnostic | None:
    try:
        content.decode()
        position = content.find(b"\0")
    except UnicodeDecodeError as error:
        position = error.start
    if position < 0:
        return None
    place = Place(Path(file), content.count(b"\n", 0, position) + 1)
    return Diagnostic("not-utf8", "This is not UTF-8 text without NUL. Save it as UTF-8.", place)
