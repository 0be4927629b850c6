"""Why a trial ends with no result. It is then neither a pass nor a failure."""

from reconciler.model.errors import WowbitsError


class NotRun(WowbitsError):
    """A model gave no answer: its provider failed, the budget is spent, or nothing is recorded."""

    code = "not-run"


class Unrunnable(WowbitsError):
    """The case cannot run on this version of the project, whatever the models answer."""

    code = "unrunnable"
