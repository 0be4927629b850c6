"""A function: Python code, with the files and requirements that it needs."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Self

from msgspec import field
from msgspec.structs import replace

from reconciler.model.digests import digest
from reconciler.model.kinds.spec import Spec, as_set
from reconciler.model.wording import plural

REQUIREMENTS = "requirements.txt"
CONSTRAINTS = "requirements.constraints.txt"  # made from the -c files outside a function


class Function(Spec, frozen=True):
    kind = "function"

    entrypoint: str = ""  # FILE:NAME
    # From a relative POSIX path to a content digest. The requirements are one of the files.
    files: dict[str, str] = field(default_factory=dict)
    private_files: tuple[str, ...] = ()  # git-ignored files that .wowbitsignore brought back
    # The project's `shared` code, by the path under which it is imported, such as lib/http.py.
    shared: dict[str, str] = field(default_factory=dict)
    env: tuple[str, ...] = ()  # secret variables that it gets, as names or patterns such as AWS_*

    @property
    def entry_file(self) -> str:
        return self.entrypoint.rpartition(":")[0]

    @property
    def entry_name(self) -> str:
        """The function or class in the entry file that is called."""
        return self.entrypoint.rpartition(":")[2]

    @property
    def entry_digest(self) -> str:
        """The digest of the entry file, which is also what `python_functions.code` holds."""
        return self.files[self.entry_file]

    @property
    def digest(self) -> str:
        return digest([self.entrypoint, self.files, *([self.shared] if self.shared else [])])

    def normalised(self, name: str) -> Self:
        entrypoint = self.entrypoint or f"{name}.py:{name}"
        private = as_set(self.private_files)
        return replace(self, entrypoint=entrypoint, private_files=private, env=as_set(self.env))

    def named_secrets(self, name: str) -> Iterable[str]:
        return (f"function.{name} file {path}" for path in self.private_files)

    def file_digests(self) -> Iterable[str]:
        return chain(self.files.values(), self.shared.values())

    def withheld_files(self) -> Collection[str]:
        return self.private_files

    def summary(self) -> str:
        return f"{plural(len(self.files), 'file')}, digest {self.digest[:12]}"
