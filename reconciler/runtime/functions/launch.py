"""Giving a function its files, packages and variables, and starting its process."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from reconciler.model.code import outline
from reconciler.model.grants import variable_name
from reconciler.runtime.environment import cache_folder
from reconciler.runtime.functions.folders import claim
from reconciler.runtime.functions.limits import Limits
from reconciler.runtime.functions.masks import Mask, Output, masked_output
from reconciler.runtime.functions.packages import VirtualEnvironments
from reconciler.runtime.functions.process import Channel, spawned, watched
from reconciler.runtime.functions.sources import Sources, unpack, verified_sources
from reconciler.runtime.functions.tools import RunnableFunction
from reconciler.runtime.functions.variables import Variables, worker_variables
from reconciler.runtime.functions.weni import NO_ADDRESSES
from reconciler.store.location import Location


@dataclass(repr=False)
class Access:
    """The secrets of one version of a function. They are known once its worker has started."""

    variables: Variables
    mask: Mask = field(default_factory=Mask)  # of all that it has been given


class Launcher:
    def __init__(
        self,
        environ: Mapping[str, str],
        limits: Limits,
        hidden_database: Location | None,
        output: Output,
        warn: Callable[[str], None],
        progress: Callable[[str], None],
    ) -> None:
        self._environ = environ
        self._limits = limits
        self._hidden_database = hidden_database
        self._output = output
        self._warn = warn
        cache = cache_folder(environ)
        self._homes = cache / "files"
        self._environments = VirtualEnvironments(cache / "environments", warn, progress)
        # A worker may serve several agents, so what any of them takes for a secret counts.
        self._declared: frozenset[str] = frozenset()
        self._variables: dict[str, Variables] = {}  # by the connectors' digest
        self._access: dict[str, Access] = {}  # by the function's identity

    def all_variables(self, function: RunnableFunction) -> Variables:
        """Those that any function of its release could be granted."""
        if not function.declared_secrets <= self._declared:
            self._declared |= function.declared_secrets
            self._variables.clear()
        key = function.connectors_digest
        if key not in self._variables:
            self._variables[key] = worker_variables(
                self._environ,
                function.connectors,
                self._hidden_database,
                self._warn,
                self._declared,
            )
        return self._variables[key]

    def access(self, function: RunnableFunction) -> Access:
        if function.identity not in self._access:
            self._access[function.identity] = Access(self.all_variables(function))
        return self._access[function.identity]

    @asynccontextmanager
    async def launch(
        self, function: RunnableFunction
    ) -> AsyncIterator[tuple[Channel, dict[str, Any]]]:
        """A running process, and the request that makes it load the function."""
        sources = await asyncio.to_thread(verified_sources, function)
        file, name = function.spec.entry_file, function.spec.entry_name
        weni = function.is_weni or outline(sources.files[file], name).is_class
        layout = "weni" if weni else "file" if function.is_single_file else "folder"
        environ = self._grant(function, sources, weni=weni)
        async with AsyncExitStack() as stack:
            printed = stack.enter_context(masked_output(self._output, self.access(function).mask))
            watchdog = await stack.enter_async_context(watched())
            # The folder is imported as a package, and `tool` is the name that Weni gives it.
            folder = watchdog.folder / ("tool" if weni else "wowbits_function")
            shared = watchdog.folder / "wowbits-shared"  # no import can name this
            await asyncio.to_thread(unpack, sources.files, folder)
            await asyncio.to_thread(unpack, sources.shared, shared)
            for_uv = self.all_variables(function).for_installer(sources.files) | environ
            python = await self._environments.python(function, folder, toolkit=weni, environ=for_uv)
            if function.home and layout != "file":
                folder = self._homes / function.home / function.digest[:16] / folder.name
                stack.enter_context(await asyncio.to_thread(claim, folder, sources.files))
            load = {
                "folder": str(folder),
                "shared": str(shared),
                "file": file,
                "name": name,
                "layout": layout,
                "mentions_adk": sources.mention(b"google.adk"),
                "memory": self._limits.memory,
            }
            yield await stack.enter_async_context(spawned(python, watchdog, environ, printed)), load

    def _grant(self, function: RunnableFunction, sources: Sources, *, weni: bool) -> dict[str, str]:
        """The worker's environment."""
        grants = sources.grants
        # A Weni class, named AGENT.KEY, may read a credential that its agent does not declare.
        agent = function.name.partition(".")[0]
        credentials = {variable_name(agent, key) for key in grants.strings if weni}
        access = self.access(function)
        access.variables = self.all_variables(function).limited_to(
            lambda variable: variable in credentials or grants.allows(variable)
        )
        access.mask.add(access.variables.given_secrets)
        environ = dict(access.variables.values)
        if weni:
            environ |= {key: environ.get(key) or nowhere for key, nowhere in NO_ADDRESSES.items()}
        return environ
