"""The agents of a release, on Google ADK. Begin with `host.Host`.

Importing this package first stops ADK, LiteLLM and the cloud SDKs from contacting hosts that
nobody configured. They read these variables as they load. A variable that is already set wins.
"""

import logging
import os
import warnings

_SWITCHES = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # or it is downloaded from GitHub
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",  # likewise
    "LITELLM_MODE": "PRODUCTION",  # or LiteLLM loads whichever .env it finds
    "NO_GCE_CHECK": "true",  # Google's metadata server; only lower case counts
    "AWS_EC2_METADATA_DISABLED": "true",
    "ADK_SUPPRESS_GEMINI_LITELLM_WARNINGS": "true",
}
for _name, _value in _SWITCHES.items():
    os.environ.setdefault(_name, _value)

# These log raw errors, with tracebacks, URLs and keys. We report each failure ourselves, masked.
for _name in ("google_adk", "LiteLLM", "mcp", "httpx", "httpx2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)
warnings.filterwarnings("ignore", message=r"\[EXPERIMENTAL\]")
