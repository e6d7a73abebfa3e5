"""Reads a file that holds a target, and sets the steering columns apart from the features."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from autoens.cli.printing import tell
from autoens.data.files import read_table
from autoens.data.frames import name_key
from autoens.data.problem import Sample
from autoens.data.target import missing_targets
from autoens.ensemble import Ensemble
from autoens.errors import InputError


@dataclass(frozen=True)
class Columns:
    """The columns that the command line names."""

    target: str
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    drop: Sequence[str] = ()
    with_roles: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.target in (*self._steering, *self.drop, *self.with_roles):
            raise InputError(f"Column '{self.target}' is the target, so it cannot have another use too.")

    @property
    def named(self) -> list[str]:
        return list(dict.fromkeys([self.target, *self._steering, *self.drop]))

    @property
    def _steering(self) -> list[str]:
        return [name for name in (self.group, self.time, self.weight) if name is not None]

    @property
    def not_features(self) -> list[str]:
        # New rows come from new groups and have no weight, whereas their date is known and worth using.
        hidden = [name for name in (self.group, self.weight) if name and name not in self.with_roles]
        return [self.target, *hidden, *self.drop]

    def for_scoring(self, frame: pd.DataFrame) -> Columns:
        """Those that bear on a score, as far as another file has them."""
        names = {name_key(name): name for name in frame.columns}
        group, weight = (name and names.get(name_key(name)) for name in (self.group, self.weight))
        return replace(self, group=group, time=None, weight=weight, drop=())


@dataclass(frozen=True)
class Labelled:
    sample: Sample
    columns: Columns
    left_out: int
    """Rows with a blank or infinite target."""

    @classmethod
    def read(cls, path: Path, columns: Columns, task: str | None, sheet: str | None = None) -> Labelled:
        return cls.of(read_table(path, needs=columns.named, sheet=sheet), path, columns, task)

    @classmethod
    def for_model(
        cls, ensemble: Ensemble, path: Path, target: str | None, sheet: str | None, **steering: Any
    ) -> Labelled:
        """New rows for a fitted model. `steering` names any group, time and weight columns."""
        columns = Columns(target or ensemble.target.name, with_roles=ensemble.schema.used, **steering)
        return cls.read(path, columns, ensemble.target.task, sheet)

    @classmethod
    def of(cls, frame: pd.DataFrame, path: Path, columns: Columns, task: str | None) -> Labelled:
        if frame.empty:
            raise InputError(f"{path.name} has no rows.")
        blank = missing_targets(frame[columns.target], task)
        if blank.all():
            raise InputError(f"Target '{columns.target}' is blank in every row of {path.name}.")
        if blank.any():
            tell(
                f"Left out {blank.sum():,} of {len(blank):,} rows of {path.name}, "
                f"where '{columns.target}' is blank or infinite."
            )
            frame = frame[~blank]
        beside = (frame[name] if name else None for name in (columns.weight, columns.group, columns.time))
        sample = Sample(frame.drop(columns=columns.not_features), frame[columns.target], *beside)
        return cls(sample, columns, int(blank.sum()))
