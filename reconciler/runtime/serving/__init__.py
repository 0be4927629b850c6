"""Agents over HTTP, with ADK's API and web UI, and OpenAI's protocol. Begin with `app`."""

import reconciler.runtime.agents  # noqa: F401  (sets the switches before anything imports ADK)
