"""The generated Grain reader, run in Grain."""

import numpy as np
import pytest

import tfrwidget
from tests.support.code_cases import CASES
from tests.support.code_runner import assert_record
from tests.support.files import encoded, picture

pytest.importorskip("grain", reason="The extra `dev` has Grain.")


def run(code):
    exec(code, names := {"__name__": "reader"})
    return names


def test_an_array_record_is_decoded_stacked_and_padded(tmp_path):
    pictures = [picture(8, 6, seed=n) for n in range(40)]
    records = [
        {"n": n, "image": encoded(pixels), "ids": list(range(1, 2 + n % 3)), "name": f"cat {n}"}
        for n, pixels in enumerate(pictures)
    ]
    reader = run(tfrwidget.write(tmp_path / "a.array_record", records).code("grain"))
    first, last = reader["batches"]
    np.testing.assert_array_equal(first["image"], pictures[:32])
    assert first["ids"][:3].tolist() == [[1, 0, 0], [1, 2, 0], [1, 2, 3]]
    assert (last["n"].tolist(), last["name"][0]) == (list(range(32, 40)), "cat 32")
    shuffled = [int(example["n"]) for example in reader["dataset"].shuffle(seed=0)]
    assert shuffled != sorted(shuffled) == list(range(40))


@pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")
@pytest.mark.parametrize("name", [name for name, (_, case) in CASES.items() if not case["filter"]])
def test_the_reader_gives_what_decode_gives(tmp_path, name):
    make, case = CASES[name]
    dataset = make(tmp_path / "data")
    reader = run(dataset.code("grain"))
    wanted = dataset[[record.index for record in dataset if record.intact]]
    assert len(reader["dataset"]) == len(wanted)
    for record in wanted[:5]:
        assert_record(reader["dataset"][record.index], record, case)
    batch = next(iter(reader["batches"]), [])
    columns = batch.values() if isinstance(batch, dict) else [batch]
    assert set(map(len, columns)) == {min(32, len(wanted))}
