"""A model file that is moved works, and one that is cut short, altered or newer is refused."""

import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from faulty import search, table

from autoens import InputError, load

X = table(seed=1)[0]
FILE = Path("model.autoens")


@pytest.fixture(scope="module")
def model():
    return search(learners=["lightgbm", "linear"], combiners=["mean"], max_trials=2, n_jobs=0)


@pytest.fixture
def content(model):
    model.save(FILE)
    return FILE.read_bytes()


def repack(change):
    with zipfile.ZipFile(FILE) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    with zipfile.ZipFile(FILE, "w") as packed:
        for name, part in change(files).items():
            packed.writestr(name, part)


def test_a_moved_model_predicts_and_writes_nothing(model, content, apart):
    def work():
        def watch(event, arguments):
            opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
            if (opens_to_write and arguments[0] != os.devnull) or event in ("os.mkdir", "os.rename"):
                writes.append(arguments[0])

        writes, sys.dont_write_bytecode = [], True
        sys.addaudithook(watch)
        return load("elsewhere/renamed.bin").predict(X), list(writes)

    Path("elsewhere").mkdir()
    FILE.rename("elsewhere/renamed.bin").chmod(0o444)
    predicted, writes = apart(work).result()
    np.testing.assert_array_equal(predicted, model.predict(X))
    assert writes == []


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_file_that_is_cut_short_is_refused(content, share):
    FILE.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="cut short or altered"):
        load(FILE)


def test_no_changed_byte_gives_other_predictions_or_an_unclear_error(model, content):
    random, expected, refused = np.random.default_rng(0), model.predict(X[:5]), 0
    # The zip's index is at the end, and has the most ways to go wrong.
    for place in [*random.choice(len(content), 100), *range(len(content) - 150, len(content))]:
        changed = bytearray(content)
        changed[place] ^= 1 << random.integers(8)
        FILE.write_bytes(changed)
        try:
            np.testing.assert_array_equal(load(FILE).predict(X[:5]), expected)
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    "change",
    [
        lambda files: files | {"manifest.json": files["manifest.json"].replace(b"rmse", b"mae")},
        lambda files: files | {"0.npy": b""},
        lambda files: dict(list(files.items())[1:]),
    ],
    ids=["manifest", "member", "missing"],
)
def test_a_file_that_was_edited_and_packed_again_is_refused(content, change):
    repack(change)
    with pytest.raises(InputError, match="cut short or altered"):
        load(FILE)


def test_a_file_that_was_only_packed_again_still_loads(model, content):
    repack(lambda files: dict(sorted(files.items())))
    np.testing.assert_array_equal(load(FILE).predict(X), model.predict(X))


def test_a_newer_file_asks_for_an_upgrade(content):
    repack(lambda files: {"manifest.json": b'{"format": 2}'})
    with pytest.raises(InputError, match=r"format 2.*Upgrade autoens"):
        load(FILE)
