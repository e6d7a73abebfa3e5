"""One row's prediction, shared out among its columns and the words of its texts."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from autoens.background import columns_of, mixed, used_columns
from autoens.data.cells import cell_text
from autoens.data.frames import as_frame
from autoens.data.table import Table
from autoens.data.target import Target
from autoens.ensemble import Ensemble
from autoens.errors import InputError

PREDICTED_ROWS = 6_000
MOST_WALKS = 128
MOST_WORDS = 300
SHOWN_CHARACTERS = 50
WORD = re.compile(r"\w+")

type Output = Callable[[Table], np.ndarray]


@dataclass(frozen=True)
class Explanation:
    """`typical`, the effects of the columns and `recalled` add up to `output`."""

    prediction: Any
    output: float
    """The predicted value, or the probability of the predicted class."""
    typical: float
    """The mean of that output over typical rows."""
    recalled: float
    """What is added because the very same row was in the training table."""
    reasons: pd.DataFrame
    """column, value, effect: the largest effect first."""
    words: pd.DataFrame
    """column, word, effect."""
    about: str
    """What `output` is, in words."""

    def text(self, top: int = 10) -> str:
        rest = self.reasons["effect"].iloc[top:]
        steps = [
            (f"{name} = {_brief(value)}", effect) for name, value, effect in self.reasons.head(top).values
        ]
        steps += [(f"{len(rest):,} other columns", rest.sum())] if len(rest) else []
        steps += [("the same row was in the training data", self.recalled)] if self.recalled else []
        style = _style_for(steps)
        lines = [f"{self.about} is {self.output:{style}}, against {self.typical:{style}} for a typical row."]
        lines += _effect_lines(steps)
        for name, words in self.words.groupby("column", sort=False):
            lines += [
                f"Words in {name}:",
                *_effect_lines(words[["word", "effect"]].head(top).values.tolist()),
            ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.text()


def explain(ensemble: Ensemble, X: Any, row: int) -> Explanation:
    frame = as_frame(X)
    if not (isinstance(row, int | np.integer) and 0 <= row < len(frame)):
        raise InputError(f"There is no row {row!r}: the data has {len(frame):,}, counted from 0.")
    # The other rows can show how an ambiguous date or number is meant.
    table = ensemble.schema.encode(frame).take(slice(row, row + 1))
    outputs = ensemble.outputs(table)
    explained = int((outputs * ensemble.tilt).argmax())
    forgetful = replace(ensemble, memory=None)

    def output(rows: Table) -> np.ndarray:
        return forgetful.outputs(rows)[:, explained]

    typical, effects = _shapley_values(ensemble, table, output)
    cells = used_columns(ensemble.schema, frame).iloc[row : row + 1].astype(object).iloc[0]
    reasons = [(name, cell_text(cells[name]), effect) for name, effect in effects.items()]
    words = [
        (name, word, effect)
        for slot, name in enumerate(ensemble.schema.text_columns)
        for word, effect in _word_effects(table, slot, output).items()
    ]
    prediction = ensemble.decide(outputs).tolist()[0]
    return Explanation(
        prediction=prediction,
        output=float(outputs[0, explained]),
        typical=typical,
        recalled=float(outputs[0, explained] - output(table)[0]),
        reasons=_largest_first(reasons, "value"),
        words=_largest_first(words, "word"),
        about=_about(ensemble.target, prediction),
    )


def _shapley_values(ensemble: Ensemble, row: Table, output: Output) -> tuple[float, dict[str, float]]:
    """Walks from typical rows to this one, a column at a time in random order, and averages the steps."""
    assert ensemble.background
    values, columns = ensemble.background.typical, columns_of(ensemble.schema)
    typical = Table(values, row.levels, np.full((len(values), row.texts.shape[1]), "", object))
    owners = np.empty(sum(map(len, columns.values())), int)
    for index, places in enumerate(columns.values()):
        owners[places] = index

    random, starts, steps = np.random.default_rng(0), [], []
    for pair in range(np.clip(PREDICTED_ROWS // len(columns), 8, MOST_WALKS) // 2):
        start, order = typical.take(np.array([pair % len(typical)])), random.permutation(len(columns))
        # Each order is walked backwards too, which cancels much of its luck.
        for turns in (order, len(columns) - 1 - order):
            walk = output(mixed(start, row, turns[owners] < np.arange(len(columns) + 1)[:, None]))
            starts.append(walk[0])
            steps.append(np.diff(walk)[turns])
    return float(np.mean(starts)), dict(zip(columns, np.mean(steps, axis=0).tolist(), strict=True))


def _word_effects(row: Table, slot: int, output: Output) -> dict[str, float]:
    """The mean of what a word adds to the rest of the text, and to an empty one.

    The first alone would be near zero for each of several words that say the same thing.
    """
    text = row.texts[0, slot]
    spellings = {word.lower(): word for word in reversed(WORD.findall(text))}
    words = [word for word, _ in Counter(map(str.lower, WORD.findall(text))).most_common(MOST_WORDS)]
    variants = [text, "", *(_without(text, word) for word in words), *(spellings[word] for word in words)]
    rows = row.take(np.zeros(len(variants), int))
    rows.texts[:, slot] = variants
    (whole,), (empty,), without, alone = np.split(output(rows), [1, 2, 2 + len(words)])
    return dict(zip(words, ((whole - without + alone - empty) / 2).tolist(), strict=True))


def _without(text: str, word: str) -> str:
    return WORD.sub(lambda found: "" if found[0].lower() == word else found[0], text)


def _largest_first(effects: list[tuple[str, str, float]], middle: str) -> pd.DataFrame:
    return pd.DataFrame(sorted(effects, key=lambda one: -abs(one[2])), columns=["column", middle, "effect"])


def _about(target: Target, prediction: Any) -> str:
    if target.classes is None:
        return f"The predicted {target.name}"
    return f"The predicted {target.name} is {prediction}. Its probability"


def _brief(value: str) -> str:
    line = " ".join(value.split()) or "(blank)"
    return line if len(line) <= SHOWN_CHARACTERS else f"{line[: SHOWN_CHARACTERS - 3]}..."


def _style_for(effects: list[tuple[str, float]]) -> str:
    """With the decimals that give the largest effect three digits."""
    largest = max(abs(effect) for _, effect in effects) or 1
    return f",.{max(0, 2 - math.floor(math.log10(largest)))}f"


def _effect_lines(effects: list[tuple[str, float]]) -> list[str]:
    style = _style_for(effects)
    figures = [f"{effect:+z{style}}" for _, effect in effects]
    width = max(map(len, figures))
    return [f"  {figure:>{width}}  {cause}" for figure, (cause, _) in zip(figures, effects, strict=True)]
