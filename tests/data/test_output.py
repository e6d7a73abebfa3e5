import errno

import pandas as pd
import pytest

from autoens.atomic import replacing
from autoens.data.files import read_table
from autoens.data.output import check_output, write_chunks
from autoens.errors import AutoEnsError, InputError

TEXTS = ["=1+1", "{=SUM(A1)}", "<b>bold</b>", "<r>a & b</r>", "https://example.com", "007"]
FRAME = pd.DataFrame({"kept": TEXTS, "prediction": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]})


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx"])
def test_chunks_come_back_in_order_and_text_stays_text(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_chunks([FRAME[:4], FRAME[4:]], path)
    assert read_table(path).to_dict("list") == FRAME.to_dict("list")


def test_stdout_has_one_header(capsys):
    write_chunks([FRAME[:1], FRAME[5:]], None)
    assert capsys.readouterr().out == "kept,prediction\n=1+1,0.5\n007,5.5\n"


def test_a_full_disk_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "model"
    path.write_text("earlier")
    with pytest.raises(AutoEnsError, match="No space left"), replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("name", "message"), [("out.doc", "format"), ("absent/out.csv", "does not exist")])
def test_bad_paths_are_refused_early(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name)
