from tests.runtime.conftest import model, serve

__all__ = ["model", "serve"]
