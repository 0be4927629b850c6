"""How a function fails."""

from typing import Literal

from reconciler.model.errors import WowbitsError

# It certainly did not start; it ran and ended in an error; it may or may not have had its effect.
Status = Literal["not_run", "failed", "unknown"]

_CODES = {
    "Setup": "function-setup",
    "InvalidArguments": "bad-arguments",
    "InvalidResult": "bad-result",
    "MissingCredential": "missing-credential",
    "Timeout": "function-timeout",
    "Crash": "function-crashed",
}


class ToolError(WowbitsError):
    """A function gave no result. The message is for the model or the user, with secrets masked.

    The message may quote arguments, so traces should carry `kind` instead: the class name of the
    function's exception, or one of the keys of `_CODES`.
    """

    def __init__(self, message: str, kind: str = "Setup", status: Status = "not_run") -> None:
        super().__init__(message, code=_CODES.get(kind, "function-raised"))
        self.kind = kind
        self.status = status
