"""The program inside a worker process.

It runs in the function's environment, where it must not add or constrain a package. So it uses
the standard library alone and imports nothing from `reconciler`.

Requests and replies are lines of JSON, matched by `id`. The first request loads the function.
"""

LARGEST_MESSAGE = 16 * 2**20


class WorkerError(BaseException):
    """A failure that the worker itself detects. Its message continues "function.NAME ...".

    It is no `Exception`, so that a function's catch-all cannot hide it.
    """

    def __init__(self, message: str, kind: str, status: str = "failed") -> None:
        super().__init__(message)
        self.kind = kind
        self.status = status  # "not_run" if the function was not entered
