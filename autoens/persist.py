"""The model file. docs/model-format.md describes it."""

import importlib.metadata
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from autoens import archive, registry
from autoens.atomic import replacing
from autoens.background import Background
from autoens.data.repeats import Memory
from autoens.data.schema import Schema
from autoens.data.target import Target
from autoens.data.views import Views
from autoens.distilling import Distilled
from autoens.ensemble import Ensemble, Member
from autoens.errors import InputError
from autoens.intervals import Intervals
from autoens.plugin import Combiner, Learner, State, from_sklearn
from autoens.plugin.sklearn import SklearnModel
from autoens.requirements import requirements_of
from autoens.summary import Summary

FORMAT = 1
LIBRARIES = ("autoens", "numpy", "pandas", "scikit-learn", "lightgbm")


def save(
    ensemble: Ensemble, summary: Summary, settings: dict[str, Any], path: Path, *, compress: bool = True
) -> None:
    manifest = {
        "format": FORMAT,
        "versions": {"python": sys.version.split()[0]}
        | {name: importlib.metadata.version(name) for name in LIBRARIES},
        "requirements": requirements_of(ensemble),
        "settings": settings,
        "summary": summary.to_json(),
        **state_of(ensemble),
    }
    with replacing(path) as temporary:
        archive.write(manifest, temporary, portable=True, compress=compress)


def load(path: Path, *, trust: bool = False) -> tuple[Ensemble, Summary, dict[str, Any]]:
    try:
        version = archive.read_manifest(path)["format"]
        if version > FORMAT:
            raise InputError(
                f"{path} has model format {version}, and this autoens reads up to {FORMAT}. Upgrade autoens."
            )
        manifest = archive.read(path, trust=trust)
        return restore(manifest), Summary.from_json(manifest["summary"]), manifest["settings"]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        NotImplementedError,
    ) as error:
        raise InputError(
            f"{path} is not an autoens model, or it is cut short or altered ({error})."
        ) from error


def state_of(ensemble: Ensemble) -> State:
    members = [
        {
            "learner": _reference("learner", member.learner),
            "version": member.learner.version,
            "view": member.learner.view,
            "holds_rows": member.learner.holds_rows,
            "shares": member.shares,
            "models": [member.learner.state_of(model) for model in member.models],
        }
        for member in ensemble.members
    ]
    return {
        "schema": ensemble.schema.to_json(),
        "target": ensemble.target.to_json(),
        "views": ensemble.views.save(),
        "members": members,
        "combiner": _reference("combiner", ensemble.combiner),
        "blend": ensemble.combiner.state_of(ensemble.blend),
        "tilt": ensemble.tilt,
        "memory": ensemble.memory and ensemble.memory.save(),
        "intervals": ensemble.intervals and ensemble.intervals.save(),
        "background": ensemble.background and ensemble.background.save(),
        "holds_rows": bool(ensemble.memory) or any(member["holds_rows"] for member in members),
    }


def restore(state: State) -> Ensemble:
    combiner = _record("combiner", state["combiner"])
    return Ensemble(
        Schema.from_json(state["schema"]),
        Target.from_json(state["target"]),
        Views.load(state["views"]),
        [_restore_member(member) for member in state["members"]],
        combiner,
        combiner.restore(state["blend"]),
        state["tilt"],
        state["memory"] and Memory(**state["memory"]),
        state["intervals"] and Intervals.load(state["intervals"]),
        state["background"] and Background(**state["background"]),
    )


def _restore_member(state: State) -> Member:
    learner = replace(
        _record("learner", state["learner"]), view=state["view"], holds_rows=state["holds_rows"]
    )
    if learner.version != state["version"]:
        raise InputError(
            f"This model needs version {state['version']} of the learner '{learner.name}', "
            f"and version {learner.version} is installed."
        )
    if missing := registry.missing_requirement(learner):
        raise InputError(f"This model has a member '{learner.name}', which {missing}.")
    return Member(learner, [learner.restore(model) for model in state["models"]], state["shares"])


def _reference(kind: str, record: Learner | Combiner) -> State:
    """How to find the record again: by name if it is installed, and else by storing the record itself."""
    if isinstance(record, registry.Wrapped):
        return {"wrapper": record.wrapper, "base": _reference(kind, record.base)}
    if isinstance(record, Distilled):
        return {"student": _reference(kind, record.base)}
    if record.load == SklearnModel.load:
        return {"sklearn": record.name}
    try:
        installed = registry.installed().resolve(kind, record.name)
    except InputError:
        return {"record": record}
    same_code = getattr(installed.load, "__code__", None) is getattr(record.load, "__code__", None)
    return {"name": record.name} if same_code else {"record": record}


def _record(kind: str, reference: State) -> Any:
    if "wrapper" in reference:
        wrapper = registry.installed().get("wrapper", reference["wrapper"])
        return registry.Wrapped.of(wrapper, _record(kind, reference["base"]))
    if "student" in reference:
        return Distilled.of(_record(kind, reference["student"]))
    if "sklearn" in reference:
        return from_sklearn(reference["sklearn"], classifier="sklearn.base:BaseEstimator")
    return reference.get("record") or registry.installed().resolve(kind, reference["name"])
