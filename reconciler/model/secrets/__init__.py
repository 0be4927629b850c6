"""Which values are secrets, and how they are hidden.

`${env:NAME}` is not a secret: it names one, and is resolved only at run time.
"""

from reconciler.model.secrets.commands import is_script
from reconciler.model.secrets.names import ENV_REFERENCE, KEEP, MASK, is_secret_name
from reconciler.model.secrets.settings import (
    hide,
    hide_setting,
    masked,
    secret_names,
    with_masked_settings,
)
from reconciler.model.secrets.text import find_secrets, mask_data, mask_text
from reconciler.model.secrets.urls import mask_urls

__all__ = [
    "ENV_REFERENCE",
    "KEEP",
    "MASK",
    "SAVED_PLAN_START",
    "find_secrets",
    "hide",
    "hide_setting",
    "is_script",
    "is_secret_name",
    "mask_data",
    "mask_text",
    "mask_urls",
    "masked",
    "secret_names",
    "with_masked_settings",
]

SAVED_PLAN_START = b'{"saved_by": "wowbits plan", '  # such a file holds secrets, whatever its name
