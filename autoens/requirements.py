"""What another machine must install to load a model."""

import re
from importlib.metadata import version

from autoens import registry
from autoens.ensemble import Ensemble

EXTRAS = {"catboost", "torch", "xgboost"}
"""Each is named after the module that it installs."""


def requirements_of(ensemble: Ensemble) -> list[str]:
    """pip requirements: autoens with the members' extras, and the distributions of other plugins."""
    learners = [member.learner for member in ensemble.members]
    modules = {module.partition(".")[0] for learner in learners for module in learner.requires}
    extras = f"[{','.join(sorted(modules & EXTRAS))}]" if modules & EXTRAS else ""
    # A name such as bag(linear) draws on several records.
    words = {word for learner in learners for word in re.findall(r"[\w-]+", learner.name)}
    used = {(kind, word) for kind in ("learner", "wrapper") for word in words}
    used.add(("combiner", ensemble.combiner.name.partition("(")[0]))
    sources = {entry.source for key, entry in registry.installed().entries.items() if key in used}
    # skops stores scikit-learn's objects attribute by attribute, which ties them to its version.
    pinned = sorted(sources - {"autoens"} | {"scikit-learn"})
    return [f"autoens{extras}=={version('autoens')}", *(f"{name}=={version(name)}" for name in pinned)]
