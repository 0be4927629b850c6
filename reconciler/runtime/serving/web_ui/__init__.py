"""ADK's web UI. `page.py` serves it, and `api.py` is the view of ADK's API that the page gets."""

from reconciler.runtime.serving.web_ui.page import ASSETS, keep_local

__all__ = ["ASSETS", "keep_local"]
