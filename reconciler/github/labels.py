"""The labels of a pull request that stand in for flags."""

from collections.abc import Collection

from reconciler.model.errors import WowbitsError

MASS_DELETE = "allow-mass-delete"
UNDO_ROLLBACK = "undo-rollback"
APM = {True: "use-apm", False: "remove-apm"}


def apm_from(labels: Collection[str]) -> bool | None:
    asked = [choice for choice, label in APM.items() if label in labels]
    if len(asked) > 1:
        raise WowbitsError("The labels use-apm and remove-apm contradict each other. Remove one.")
    return asked[0] if asked else None
