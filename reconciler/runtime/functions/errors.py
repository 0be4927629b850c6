"""How a function fails."""

from reconciler.model.errors import WowbitsError


class ToolError(WowbitsError):
    """A function gave no result. The message is for the model or the user, with secrets masked.

    The message may quote arguments, so traces should carry `kind` instead: the class name of the
    function's exception, or InvalidArguments, MissingCredential, Timeout, Crash or Setup.
    """

    def __init__(self, message: str, kind: str = "Setup") -> None:
        super().__init__(message)
        self.kind = kind
