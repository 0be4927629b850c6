"""A revision as data that may be shown."""

from dataclasses import asdict

from reconciler.model.data import Data
from reconciler.model.history import Revision
from reconciler.model.secrets import mask_text


def revision_data(revision: Revision) -> Data:
    subject = revision.subject and mask_text(revision.subject)
    data = asdict(revision) | {"time": revision.time.isoformat(), "subject": subject}
    del data["held"]  # its paths may be made of users' own keys
    return {"revision": data.pop("number")} | data
