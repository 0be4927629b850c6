"""Trying the imports that a function runs only when it is called, for `wowbits test`."""


def why_import_fails(statement: str) -> dict[str, str] | None:
    """The `ImportError` of an import statement, and the module that is missing if that is why."""
    try:
        exec(statement, {})
    except ImportError as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        return {"error": str(error), "missing": missing or ""}
    except (Exception, SystemExit):
        pass  # the package is there, and a call may set up what it needs before importing it
    return None
