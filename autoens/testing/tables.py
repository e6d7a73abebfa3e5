"""Small tables with a plain signal, in the views that the search would give a learner."""

import functools

import numpy as np

from autoens.data.table import Table
from autoens.data.views import Views
from autoens.plugin import Rows, TableInfo, Task
from autoens.testing.expectations import OUTPUTS

ROWS, TRAINING_ROWS = 240, 180
MOODS = np.array(["awful cold", "plain mild", "lovely warm"])
FILLERS = np.array(["the", "day", "was", "rather", "and", "long", "again", "café"])


@functools.cache
def sample_rows(task: Task, view: str) -> tuple[Rows, Rows]:
    """Training and validation rows, with missing values, a category, a constant column and perhaps text."""
    random = np.random.default_rng(0)
    numbers, category = random.normal(size=(ROWS, 3)), random.integers(4, size=ROWS)
    signal = 2 * numbers[:, 0] + numbers[:, 1] + (category == 1) + random.normal(0, 0.2, ROWS)
    ranks = signal.argsort().argsort() / ROWS
    values = np.column_stack([numbers, category, np.ones(ROWS)]).astype(np.float32)
    values[::11, 2] = values[::17, 3] = np.nan
    sentences = [
        " ".join([MOODS[int(3 * rank)], *random.choice(FILLERS, random.integers(5))]) for rank in ranks
    ]
    texts = np.array(sentences, object)[:, None][:, : int(view in ("text", "sparse"))]
    views, forms = Views.fit_transform(Table(values=values, levels=(0, 0, 0, 4, 0), texts=texts), [view])
    regression = task == "regression"
    info = TableInfo(
        task, ROWS, views.levels(view), OUTPUTS[task], texts.shape[1], loss="squared" if regression else "log"
    )
    rows = Rows(
        forms[view], 50 + 10 * signal if regression else (ranks * info.outputs).astype(np.int64), info
    )
    return rows.take(np.arange(TRAINING_ROWS)), rows.take(np.arange(TRAINING_ROWS, ROWS))


def contradicted(y: np.ndarray, outputs: int) -> np.ndarray:
    """Targets that teach the opposite."""
    return 2 * y.mean() - y if outputs == 1 else (y + 1) % outputs
