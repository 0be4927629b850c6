"""How a function fails."""

from reconciler.model.errors import WowbitsError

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

    def __init__(self, message: str, kind: str = "Setup") -> None:
        super().__init__(message, code=_CODES.get(kind, "function-raised"))
        self.kind = kind
