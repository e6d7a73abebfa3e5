"""`autoens inspect`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from autoens.cli import options
from autoens.cli.printing import aligned, print_json

if TYPE_CHECKING:
    from autoens.data.inspection import Inspection, TargetSummary

CLASSES_SHOWN = 20


def inspect(
    data: options.DataFile,
    target: Annotated[
        str | None, Option("--target", "-t", metavar="COL", help="Adds class balance and likely leaks.")
    ] = None,
    task: options.Task = None,
    role: options.Roles = None,
    sheet: options.Sheet = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a table as fit would see it, and what to beware of."""
    from autoens.data.files import read_table
    from autoens.data.inspection import inspect_table

    roles = options.parse_roles(role)
    frame = read_table(data, needs=[target] if target else [], sheet=sheet)
    inspection = inspect_table(frame, target, task, roles)
    if as_json:
        print_json(asdict(inspection))
    else:
        print("\n\n".join(_sections(inspection)))


def _sections(found: Inspection) -> list[str]:
    rows = [
        [one.name, one.role, f"{one.missing:,}", f"{one.distinct:,}", " ".join(one.example.split())]
        for one in found.columns
    ]
    return [
        f"{found.rows:,} rows, of which {found.duplicate_rows:,} repeat an earlier one.",
        aligned([["column", "role", "missing", "distinct", "example"], *rows], right=(2, 3)),
        *([_about_target(found.target)] if found.target else []),
        *(f"Warning: {warning}" for warning in found.warnings),
    ]


def _about_target(target: TargetSummary) -> str:
    lines = [f"Target {target.name}: {target.task}{' (a guess)' * target.guessed}."]
    if target.missing:
        lines[0] += f" It is blank or infinite in {target.missing:,} rows, which fit leaves out."
    total = sum(target.class_balance.values())
    commonest = sorted(target.class_balance.items(), key=lambda pair: -pair[1])
    rows = [
        ["", label, f"{count:,}", f"{count / total:.1%}", "positive" * (label == target.positive)]
        for label, count in commonest[:CLASSES_SHOWN]
    ]
    if rows:
        lines.append(aligned(rows, right=(2, 3)))
    if rest := commonest[CLASSES_SHOWN:]:
        lines.append(f"  and {len(rest):,} more classes, the rarest with {rest[-1][1]:,} rows")
    return "\n".join(lines)
