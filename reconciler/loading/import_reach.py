"""Which `def`s a function's entry point leads to, each known by its file and its name."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from reconciler.loading.shipped import Shipped, Surveyed
from reconciler.model.calls import Calls, Name, Way
from reconciler.model.guards import rest_of
from reconciler.model.imports import Use
from reconciler.model.probes import Flags

_WENI_METHODS = ("execute", "process", "get_template_variables")
_Key = TypeVar("_Key")

# For an import in a file: the shipped files that answer it, and the folder where its path starts.
Locate = Callable[[Shipped, str, Use], tuple[Shipped, str] | None]


class _Mention(NamedTuple):
    shipped: Shipped
    path: str
    name: Name
    is_entry: bool = False


def part_of(path: str, name: str) -> str:
    return f"{path}:{name}"


class Reach:
    """`ways` has the plainest way to each part that is reached. Other files are not read."""

    def __init__(self, project: Surveyed, flags: Flags, locate: Locate) -> None:
        self._project, self._flags, self._locate = project, flags, locate
        self.ways: dict[str, Way] = {}
        self._pending: deque[tuple[_Mention, Way]] = deque()
        self._seen: dict[_Mention, Way] = {}
        self._attributes: dict[str, Way] = {}  # those that are read, from whatever object
        self._methods: dict[_Mention, list[str]] = defaultdict(list)  # by class

    def start(self, own: Shipped, path: str, entry: str, *, is_class: bool) -> dict[str, Way]:
        called = [*_WENI_METHODS, *map(rest_of, _WENI_METHODS if is_class else ())]
        self._attributes = dict.fromkeys(called, Way())
        self._pending.append((_Mention(own, path, (entry,), is_entry=True), Way()))
        while self._pending:
            while self._pending:
                mention, way = self._pending.popleft()
                if _improves(self._seen, mention, way):
                    self._look_up(mention, way)
            self._run_methods()
        return self.ways

    def _calls(self, file: _Mention) -> Calls:
        return self._project.calls(file.shipped.files[file.path], self._flags)

    def _look_up(self, mention: _Mention, way: Way) -> None:
        (name, *chain), calls = mention.name, self._calls(mention)
        if part_of(mention.path, "") not in self.ways:
            for owner, _, method in (part.partition(".") for part in calls.mentioned):
                if method:
                    self._methods[_Mention(mention.shipped, mention.path, (owner,))] += [method]
        for part in ("", name, rest_of(name)) if mention.is_entry else ("", name):
            self._run(mention, part, way)
        uses = [use.attribute(chain) for use in sorted(calls.imported.get(name, ()))]
        if not uses:
            for attribute in chain:
                _improves(self._attributes, attribute, way)
            if name and name not in calls.mentioned:
                starred = sorted(calls.imported.get("*", ()))
                uses = [use._replace(path=use.path[:-1]).attribute(mention.name) for use in starred]
        for use in uses:
            self._pending += ((found, way) for found in self._meant(mention, use, mention.is_entry))

    def _run(self, file: _Mention, part: str, way: Way) -> None:
        if not _improves(self.ways, part_of(file.path, part), way):
            return
        for target, further in self._calls(file).mentioned.get(part, ()):
            if isinstance(target, Use):
                found = list(self._meant(file, target, is_entry=False))
            else:
                found = [_Mention(file.shipped, file.path, target)]
            self._pending += ((mention, way.then(further)) for mention in found)

    def _run_methods(self) -> None:
        """`R.get` runs if the code that runs names the class `R` and reads `.get` from anything."""
        for owner, methods in self._methods.items():
            (name,) = owner.name
            if way := self.ways.get(part_of(owner.path, name)) or self._attributes.get(name):
                for method in filter(self._attributes.__contains__, methods):
                    self._run(owner, f"{name}.{method}", way.then(self._attributes[method]))

    def _meant(self, file: _Mention, use: Use, is_entry: bool) -> Iterator[_Mention]:
        """The modules along the path of a use, each with the name that may be read from it."""
        if (located := self._locate(file.shipped, file.path, use)) is None:
            return
        shipped, module = located
        for position in range(len(use.path) + 1):
            name = () if use.is_import or position < use.modules else use.path[position:]
            if (module or use.level) and (path := shipped.source(module)):
                yield _Mention(shipped, path, name or ("",), is_entry and bool(name))
            module = posixpath.join(module, *use.path[position : position + 1])
            if module not in shipped.modules:
                return


def _improves(ways: dict[_Key, Way], key: _Key, way: Way) -> bool:
    """Records a way, unless one that is as plain is known."""
    if key in ways and len(ways[key].after) <= len(way.after):
        return False
    ways[key] = way
    return True
