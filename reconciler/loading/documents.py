"""Validates each document of a file, and hands it to the reader of its format."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from reconciler.loading import weni_format, wowbits_format
from reconciler.loading.bare_keys import find_bare_keys
from reconciler.loading.checked import Checked
from reconciler.loading.definitions import Definition, Environment, Header
from reconciler.loading.discovery import kind_of
from reconciler.loading.evals import WrittenCase, case_faults, read_case
from reconciler.loading.layers import without_nulls
from reconciler.loading.prose_checks import misread_prose
from reconciler.loading.schema import Finding, schema, violations
from reconciler.loading.secret_checks import secrets_in_yaml
from reconciler.loading.unknown_keys import unknown_keys
from reconciler.loading.yaml_source import Spot, YamlFile
from reconciler.model.errors import Diagnostic
from reconciler.model.kinds import KINDS, parse_address
from reconciler.model.kinds.spec import Fields
from reconciler.model.wording import did_you_mean

_KINDS = ("project", *KINDS, "eval")
_IF_NOT_OURS = " If the file belongs to another program, list it in .wowbitsignore."
_OWNERS = {"url": "mcp", "mcp_config": "mcp", "env": "function"}  # of keys written on a tool


@dataclass
class Reading:
    """All that one file yields. What is valid in a faulty document is read all the same."""

    file: YamlFile
    trusted: bool = False  # whether these very bytes are known to satisfy the schemas
    definitions: list[Definition] = field(default_factory=list)
    headers: list[Header] = field(default_factory=list)
    cases: list[WrittenCase] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)
    flawless: bool = True  # whether the checks found nothing, not even a warning
    unread: list[bytes] = field(default_factory=list)  # faulty text that may define more names

    def document(self, document: Any, spot: Spot) -> None:
        kind = kind_of(document)
        if kind == "eval":
            self._case(document | {"kind": kind}, spot)
        elif kind is not None and kind in (*_KINDS, "mcp_config"):
            self._native(kind, document, spot)
        elif weni_format.is_definition(document):
            self._weni(weni_format.agents_in_our_case(document), spot)
        elif not _is_blank(document):
            self.unread.append(str(document).encode())
            self.problems.append(
                Diagnostic("unknown-kind", _not_a_definition(document), spot.at("kind"))
            )

    def _native(self, kind: str, document: Fields, spot: Spot) -> None:
        document = wowbits_format.in_our_case(kind, document) | {"kind": kind}
        faults = self._validate(kind, document, spot)
        valid = _without(document, faults)
        if ("config" if kind == "mcp_config" else "name") not in valid:
            self.unread.append(str(document).encode())
        elif kind == "project":
            environments = document.get("environments") or {}
            if isinstance(environments, dict):
                valid = {**valid, "environments": _sound_environments(environments, faults)}
            else:
                self.unread.append(str(environments).encode())
            self.headers.append(self._header(valid, spot))
            if "shared" in document and "shared" not in valid:
                self.unread.append(b"shared")
        else:
            self.definitions += wowbits_format.read(kind, valid, spot, bool(faults), self.problems)

    def _case(self, document: Fields, spot: Spot) -> None:
        if faults := [] if self.trusted else case_faults(document):
            self.flawless = False
            self.problems += (fault.diagnostic(spot) for fault in faults)
        else:
            self.cases.append(WrittenCase(read_case(document), spot))

    def _weni(self, document: Fields, spot: Spot) -> None:
        faults = self._validate("weni", document, spot)
        if faults:
            self.unread.append(str(document).encode())
        if isinstance(document["agents"], dict):
            faulty = {fault.path[1] for fault in faults if len(fault.path) > 1}
            for key, agent in document["agents"].items():
                if key not in faulty:
                    where = spot.inside("agents", key)
                    reader = weni_format.WeniAgentReader(key, agent, where, self.problems)
                    self.definitions += reader.read()

    def _header(self, document: Fields, spot: Spot) -> Header:
        environments = {
            name: self._environment(settings, spot.inside("environments", name))
            for name, settings in (document.get("environments") or {}).items()
        }
        external, forget = (
            frozenset(map(parse_address, document.get(key) or ())) for key in ("external", "forget")
        )
        return Header(
            spot=spot,
            name=document["name"],
            renamed_from=document.get("renamed_from"),
            external=external,
            forget=forget,
            environments=environments,
            defaults=wowbits_format.read_defaults(document),
            shared=tuple(dict.fromkeys(document.get("shared") or ())),
        )

    def _environment(self, settings: Fields, spot: Spot) -> Environment:
        overrides = {
            parse_address(text): self._override(text, fields, spot)
            for text, fields in settings.items()
            if text != "defaults"
        }
        environment = Environment(wowbits_format.read_defaults(settings), overrides)
        bare_keys = () if self.trusted else find_bare_keys(environment, spot)
        self.flawless &= not bare_keys  # other files decide whether these remove anything
        return replace(environment, bare_keys=bare_keys)

    def _override(self, address: str, fields: Fields, spot: Spot) -> Fields:
        kind, spot = parse_address(address).kind, spot.inside(address)
        fields = wowbits_format.in_our_case(kind, fields)
        faults = self._validate(kind, without_nulls(fields), spot, partial=True)
        for key in fields:
            if key in schema(kind)["properties"] and key not in wowbits_format.field_keys(kind):
                advice = f" Override the {_OWNERS[key]} resource." if key in _OWNERS else ""
                message = f"An environment cannot override `{key}`.{advice}"
                self.problems.append(Diagnostic("cannot-override", message, spot.at(key)))
        return wowbits_format.read_fields(kind, _without(fields, faults))

    def _validate(
        self, name: str, document: Fields, spot: Spot, *, partial: bool = False
    ) -> list[Finding]:
        """Report what the schema finds, and return the errors among it."""
        if self.trusted:
            return []
        findings = [found for found in violations(name, document) if found.path or not partial]
        findings += unknown_keys(schema(name), document)
        for finding in findings:
            self.flawless = False
            self.problems.append(finding.diagnostic(spot))
        return [finding for finding in findings if finding.is_error]


def read_file(file: YamlFile, checked: Checked, only: Collection[str] | None = None) -> Reading:
    """Read a file of ours, or only its documents of some kinds."""
    digest = checked.digest(file.content)
    reading = Reading(file, checked.is_known(digest))
    reading.problems += [file.fault] if file.fault else file.problems
    if file.fault:
        reading.unread.append(file.content)
    for number, document in enumerate(file.documents):
        if only is None or kind_of(document) in only:
            reading.document(document, Spot(file, number))
    if not reading.trusted and not file.fault:
        doubts = [*misread_prose(file), *secrets_in_yaml(file)]
        reading.problems += doubts
        reading.flawless &= not doubts
    if reading.flawless and only is None:
        checked.passed.add(digest)
    file.unload()  # the definitions hold all that is still needed
    return reading


def _without(document: Fields, faults: list[Finding]) -> Fields:
    if not faults:
        return document
    faulty = {fault.path[0] for fault in faults if fault.path}
    return {key: value for key, value in document.items() if key not in faulty}


def _sound_environments(environments: Fields, faults: list[Finding]) -> Fields:
    """Every environment without its faulty entries, so that a fault in one hides no name."""
    faulty = {fault.path[1:3] for fault in faults if fault.path[:1] == ("environments",)}
    return {
        name: {key: entry for key, entry in settings.items() if (name, key) not in faulty}
        if isinstance(settings, dict)
        else {}
        for name, settings in environments.items()
    }


def _is_blank(document: Any) -> bool:
    only_notes = isinstance(document, dict) and all(key.startswith("x-") for key in document)
    return document is None or only_notes


def _not_a_definition(document: Any) -> str:
    kinds = f"The kinds are {', '.join(_KINDS)}."
    if not isinstance(document, dict):
        shape = "A document must be a mapping with a `kind`, and --- goes between two."
        return f"{shape} {kinds}{_IF_NOT_OURS}"
    if "agents" in document and "kind" not in document:
        weni = "In a Weni definition, `agents` maps each key to an agent with a `name`."
        return f"{weni} Any other document needs a `kind`.{_IF_NOT_OURS}"
    if (kind := kind_of(document)) is None:
        return f"This document needs a `kind`. {kinds}{_IF_NOT_OURS}"
    advice = did_you_mean(kind, _KINDS) or _IF_NOT_OURS
    return f'Unknown kind "{document["kind"]}". {kinds}{advice}'
