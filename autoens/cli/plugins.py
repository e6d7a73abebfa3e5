"""`autoens plugins`"""

from typing import TYPE_CHECKING, Any

from autoens.cli import options
from autoens.cli.printing import aligned, print_json

if TYPE_CHECKING:
    from autoens.registry import Entry


def plugins(as_json: options.AsJson = False) -> None:
    """List the installed learners, wrappers, combiners and metrics."""
    from autoens import registry

    installed = registry.installed()
    entries = [entry for _, entry in sorted(installed.entries.items())]
    kinds = {f"{kind}s": [_facts(one) for one in entries if one.kind == kind] for kind in registry.KINDS}
    if as_json:
        print_json(kinds | {"broken": installed.broken})
        return
    rows: list[list[str]] = []
    for kind, records in kinds.items():
        rows += [[""] * 4, [kind.capitalize(), "from", "tasks", ""], *map(_row, records)]
    print(aligned(rows[1:]))
    for plugin, reason in installed.broken.items():
        print(f"\nPlugin {plugin} failed to load: {reason}")


def _facts(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.record.name,
        "source": entry.source,
        "tasks": getattr(entry.record, "tasks", None),
        "opt_in": getattr(entry.record, "opt_in", False),
        "unavailable": entry.unavailable,
    }


def _row(facts: dict[str, Any]) -> list[str]:
    from autoens.plugin import TASKS

    tasks = "all" if set(facts["tasks"] or TASKS) == set(TASKS) else ", ".join(facts["tasks"])
    note = facts["unavailable"] or ("only when named" if facts["opt_in"] else "")
    return [f"  {facts['name']}", facts["source"], tasks, note]
