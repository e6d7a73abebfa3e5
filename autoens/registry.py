"""Finds plugins, and turns names such as `bag(boost(decision_tree), bag_count=30)` into records."""

import ast
import functools
import importlib.metadata
import importlib.util
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import pluggy

from autoens.errors import InputError, suggestion
from autoens.plugin import Combiner, Learner, Metric, Wrapper, hooks

KINDS: dict[str, type] = {"learner": Learner, "wrapper": Wrapper, "combiner": Combiner, "metric": Metric}


@dataclass(frozen=True)
class Entry:
    kind: str
    record: Any
    source: str
    """The distribution that offers the record."""

    @property
    def unavailable(self) -> str | None:
        return missing_requirement(self.record) if self.kind == "learner" else None


@dataclass(frozen=True, kw_only=True)
class Wrapped(Learner):
    """A wrapped learner that knows its parts, so that a model file can name a base that is not installed."""

    wrapper: str
    base: Learner

    @classmethod
    def of(cls, wrapper: Wrapper, base: Learner) -> Wrapped:
        named = replace(wrapper.wrap(base), name=f"{wrapper.name}({base.name})")
        return cls(**vars(named), wrapper=wrapper.name, base=base)


def missing_requirement(learner: Learner) -> str | None:
    packages = sorted({module.partition(".")[0] for module in learner.requires})
    missing = [package for package in packages if importlib.util.find_spec(package) is None]
    return f"needs {', '.join(missing)}, which is not installed" if missing else None


@dataclass
class Registry:
    entries: dict[tuple[str, str], Entry] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    """Why each plugin that failed to load did so."""

    @classmethod
    def discover(cls, entry_points: Iterable[importlib.metadata.EntryPoint]) -> Registry:
        registry = cls()
        for point in entry_points:
            source = point.dist.name if point.dist else point.module
            try:
                offered = _records_of(point.load())
            except Exception as error:
                registry.broken[f"{point.name} ({source})"] = f"{type(error).__name__}: {error}"
                continue
            for kind, record in offered:
                registry._add(Entry(kind, record, source))
        return registry

    def _add(self, entry: Entry) -> None:
        earlier = self.entries.setdefault((entry.kind, entry.record.name), entry)
        if earlier is not entry:
            raise InputError(
                f"Both {earlier.source} and {entry.source} offer a {entry.kind} named '{entry.record.name}'. "
                "Uninstall one of them, or rename it."
            )

    def all(self, kind: str) -> list[Any]:
        return [entry.record for _, entry in sorted(self.entries.items()) if entry.kind == kind]

    def get(self, kind: str, name: str) -> Any:
        if (kind, name) not in self.entries:
            hint = suggestion(name, (record.name for record in self.all(kind)))
            failures = "".join(
                f" Plugin {plugin} failed to load: {why}." for plugin, why in self.broken.items()
            )
            raise InputError(f"There is no {kind} '{name}'. {hint}{failures}")
        return self.entries[kind, name].record

    def resolve(self, kind: str, expression: str) -> Any:
        """A learner or combiner by name, with any wrappers applied and any keywords as fixed parameters."""
        if "(" not in expression:
            return self.get(kind, expression.strip())
        try:
            return self._evaluate(kind, ast.parse(expression.strip(), mode="eval").body)
        except InputError:
            raise
        except SyntaxError, ValueError:
            raise InputError(
                f"Cannot read the {kind} '{expression}'. Write it like bag(decision_tree, bag_count=30)."
            ) from None

    def _evaluate(self, kind: str, node: ast.expr) -> Any:
        match node:
            case ast.Name(name):
                return self.get(kind, name)
            case ast.Call(ast.Name(name), [], keywords):
                record = self.get(kind, name)
            case ast.Call(ast.Name(name), [base], keywords) if kind == "learner":
                record = self.get("wrapper", name).wrap(self._evaluate(kind, base))
            case _:
                raise SyntaxError
        fixed = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
        return replace(record, name=ast.unparse(node), fixed={**record.fixed, **fixed})


def _records_of(module: object) -> list[tuple[str, Any]]:
    # Each plugin has a manager to itself, so that its faults are known to be its own.
    manager = pluggy.PluginManager("autoens")
    manager.add_hookspecs(hooks)
    manager.register(module)
    manager.check_pending()
    offered = []
    for kind, record_type in KINDS.items():
        for records in getattr(manager.hook, f"autoens_{kind}s")():
            if not all(isinstance(record, record_type) for record in records):
                raise TypeError(f"autoens_{kind}s must return a list of {record_type.__name__} records")
            offered += [(kind, record) for record in records]
    return offered


@functools.cache
def installed() -> Registry:
    return Registry.discover(importlib.metadata.entry_points(group="autoens"))
