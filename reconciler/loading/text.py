"""What a file's bytes show to be wrong with it."""

from pathlib import Path

from reconciler.model.errors import Diagnostic, Place

_STAND_INS = {
    b"version https://git-lfs.github.com/spec/v1": (
        "This is a Git LFS pointer, not the file. Run `git lfs pull`, or in GitHub Actions give "
        "actions/checkout `lfs: true`."
    ),
    b"\0GITCRYPT\0": "This file is still encrypted. Run `git-crypt unlock`.",
}
_STARTS = tuple(_STAND_INS)


def stand_in(content: bytes, file: Path | str) -> Diagnostic | None:
    """A problem if this is what Git stores in place of the file, as when a filter did not run."""
    if not content.startswith(_STARTS):
        return None
    message = next(text for start, text in _STAND_INS.items() if content.startswith(start))
    return Diagnostic("incomplete-checkout", message, Place(Path(file)))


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
