"""One agent over HTTP, with ADK's API and web UI."""

import reconciler.runtime.agents  # noqa: F401  (sets the switches before anything imports ADK)
