"""The run folder: a journal of finished trials and fits, with their predictions and models beside it.

Files are written before the journal line that names them, so a crash at any moment leaves a whole run.
"""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from autoens import archive
from autoens.atomic import replacing
from autoens.errors import AutoEnsError, InputError
from autoens.summary import Trial
from autoens.timing import Timed

FORMAT = 1
UNSCORED: dict[str, Any] = {
    "score": None,
    "fold_scores": [],
    "ensemble_score": None,
    "curve": [],
    "member_score": None,
}


@dataclass(frozen=True)
class Fit:
    """One replica of a trial: a model for each fold, or one refit on all rows."""

    trial: int
    replica: int
    refit: bool
    stages: list[int]
    """The stage counts at which out-of-fold predictions are kept."""
    lengths: list[int]
    """How many stages each model has."""
    fraction: float
    seconds: float
    row_seconds: float
    batch_seconds: float
    size: int
    """Like the three times, this is the mean for one model. In bytes."""
    chore_seconds: float = 0.0
    """How busy the machine was when the row was timed."""

    @property
    def one_row(self) -> Timed:
        return Timed(self.row_seconds, self.chore_seconds)

    @property
    def stem(self) -> str:
        return f"{self.trial}.{self.replica}{'.refit' if self.refit else ''}"


class Store:
    def __init__(self, folder: Path, *, durable: bool = True) -> None:
        self.folder = folder
        self.model_file = folder / "model.autoens"
        self.metric: str | None = None
        """The name of the metric that this session scores by."""
        self._lock_file = folder / "run.lock"
        self._header_file = folder / "run.json"
        self._journal_file = folder / "journal.jsonl"
        self._fits = folder / "fits"
        self._durable = durable

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for writing. The lock ends with the process, however that ends."""
        lock = filelock.FileLock(self._lock_file, blocking=False)
        with self._writing():
            if self._belongs_to_someone():
                raise InputError(
                    f"{self.folder} holds other files. Give a new or empty folder as the run folder."
                )
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise InputError(f"Another search is using the run folder {self.folder}.") from None
        try:
            yield
        finally:
            lock.release()

    def header(self) -> dict[str, Any] | None:
        if not self._header_file.exists():
            return None
        with self._reading(self._header_file):
            header = json.loads(self._header_file.read_text(encoding="utf-8"))
            if header["format"] <= FORMAT:
                return {name: header[name] for name in ("key", "identity", "settings")}
        raise InputError(f"The run folder {self.folder} is from a newer autoens. Upgrade autoens to use it.")

    def begin(self, key: str, identity: dict[str, Any], settings: dict[str, Any]) -> None:
        """Start the run, or go on with it if all that is in `identity` is as it was."""
        earlier = self.header()
        for name, value in identity.items():
            if earlier and earlier["identity"].get(name) != value:
                raise InputError(
                    f"The run folder {self.folder} holds a search with different {name}. Give another folder."
                )
        with replacing(self._header_file) as temporary:
            header = {"format": FORMAT, "key": key, "identity": identity, "settings": settings}
            temporary.write_text(json.dumps(header, indent=2, default=repr), encoding="utf-8")
        with self._writing():
            self._fits.mkdir(exist_ok=True)
            with self._journal_file.open("a+b") as journal:
                journal.seek(0)
                journal.truncate(journal.read().rfind(b"\n") + 1)  # A crash can leave half a line.
            self._clear_leftovers()

    def events(self) -> list[dict[str, Any]]:
        """The journal's lines. Each has `elapsed`, and may have a `trial` and a `fit`."""
        lines = self._journal_file.read_bytes().split(b"\n")[:-1] if self._journal_file.exists() else []
        with self._reading(self._journal_file):
            return [self._checked(json.loads(line)) for line in lines]

    def record(self, elapsed: float, trial: Trial | None = None, fit: Fit | None = None) -> None:
        event = {name: asdict(part) for name, part in (("trial", trial), ("fit", fit)) if part}
        line = json.dumps({"elapsed": elapsed, "metric": self.metric, **event}, default=repr) + "\n"
        self._write(self._journal_file, line.encode(), "ab")

    def put(self, fit: Fit, models: list[bytes], predictions: np.ndarray | None) -> None:
        self._write(self._fits / f"{fit.stem}.models", archive.pack(models))
        if predictions is not None:
            self._write(self._fits / f"{fit.stem}.oof", archive.pack(predictions))

    def has(self, fit: Fit) -> bool:
        return (self._fits / f"{fit.stem}.models").exists()

    def models(self, fit: Fit) -> list[bytes]:
        return self._read(self._fits / f"{fit.stem}.models")

    def predictions(self, fit: Fit) -> np.ndarray:
        return self._read(self._fits / f"{fit.stem}.oof")

    def discard(self, fit: Fit) -> None:
        for suffix in ("models", "oof"):
            (self._fits / f"{fit.stem}.{suffix}").unlink(missing_ok=True)

    def _belongs_to_someone(self) -> bool:
        if not self.folder.exists() or self._lock_file.exists() or self._header_file.exists():
            return False
        return not self.folder.is_dir() or any(self.folder.iterdir())

    def _checked(self, line: dict[str, Any]) -> dict[str, Any]:
        """Scores by another metric than this session's are left out, so that no table mixes two."""
        event: dict[str, Any] = {"elapsed": float(line["elapsed"])}
        if "trial" in line:
            blanks = {} if line["metric"] == self.metric else UNSCORED
            event["trial"] = asdict(Trial(**line["trial"] | blanks))
        if "fit" in line:
            event["fit"] = asdict(Fit(**line["fit"]))
        return event

    def _clear_leftovers(self) -> None:
        """Delete what a crash left half-written: any file of ours that the journal does not name."""
        named = {Fit(**event["fit"]).stem for event in self.events() if "fit" in event}
        fits = (*self._fits.glob("*.models"), *self._fits.glob("*.oof"))
        for path in (*self.folder.glob(".autoens-*.part"), *fits):
            if path.stem not in named:
                path.unlink()

    def _read(self, path: Path) -> Any:
        with self._reading(path):
            return archive.read(path, trust=False)

    def _write(self, path: Path, content: bytes, mode: str = "wb") -> None:
        with self._writing(), path.open(mode) as file:
            file.write(content)
            if self._durable:
                file.flush()
                os.fsync(file.fileno())

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is damaged, or is not from autoens ({error}). Give another run folder."
            ) from error

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            hint = "" if self._durable else " Set TMPDIR to a folder with room, or give a run folder."
            raise AutoEnsError(
                f"Cannot write to the run folder {self.folder}: {error.strerror}.{hint}"
            ) from error
