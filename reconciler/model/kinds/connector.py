"""A connector: settings for an outside service, which functions receive as variables."""

from collections.abc import Iterator
from typing import Self

from msgspec import field
from msgspec.structs import replace

from reconciler.model.kinds.spec import Json, Setting, Spec, without_empty


class Connector(Spec, frozen=True):
    kind = "connector"

    provider: str = ""
    status: str = "ACTIVE"
    config: Json = field(default_factory=dict)

    @property
    def is_active(self) -> bool:
        return self.status == "ACTIVE"

    def normalised(self, name: str) -> Self:
        return replace(self, status=self.status.upper(), config=without_empty(self.config))

    def settings(self) -> Iterator[Setting]:
        yield Setting(("config",), self.config)

    def summary(self) -> str:
        return f"{self.provider}, {self.status}"
