"""The generated readers, run in TensorFlow and PyTorch. One process runs them all."""

import json
import pickle
import warnings

import pytest

import tfrwidget
from tests.conftest import ROOT
from tests.support.code_cases import CASES
from tfrwidget._base.job import finish

SHARED = ROOT.parent / "shared"
FRAMEWORKS = ["tensorflow", "pytorch"]
REAL_FILES = {
    entry["source"]: listing.parent / entry["source"]
    for listing in sorted(SHARED.glob("*/expected.json"))
    for entry in json.loads(listing.read_text("utf-8"))
    if entry.get("healthy")
}


def real_case(path):
    dataset = tfrwidget.open(path)
    # Ids that are looked up are no feature of the file; the made cases check them.
    has_ids = "image/object/class/label" in dataset[0].features
    answers = {} if has_ids else {"image/object/class/label": []}
    return dataset, {
        "answers": answers,
        "is_batched": True,
        "start": "fork",
        "filter": "",
        "of_tensorflow": {},
    }


def wanted_records(dataset, filter):
    matches = dataset[dataset.where(filter)] if filter else dataset
    intact = [record.index for record in matches if record.intact]
    return matches if len(intact) == len(matches) else matches[intact]


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory, run_with_peers):
    folder, cases = tmp_path_factory.mktemp("readers"), {}
    chosen = [item for item in request.session.items if item.module is request.module]
    with warnings.catch_warnings(action="ignore", category=tfrwidget.DataLossWarning):
        for name in dict.fromkeys(item.callspec.params["name"] for item in chosen):
            if name in CASES:
                dataset, case = CASES[name][0](folder / name), CASES[name][1]
            else:
                dataset, case = real_case(REAL_FILES[name])
            codes = {
                f: finish(dataset._analysis.code(f, filter=case["filter"])) for f in FRAMEWORKS
            }
            cases[name] = {**case, **codes, "dataset": wanted_records(dataset, case["filter"])}
    (folder / "cases.pickle").write_bytes(pickle.dumps(cases))
    source = (
        "import sys; sys.path.insert(0, sys.argv[1])\n"
        "from tests.support.code_runner import main; main(sys.argv[2])"
    )
    return json.loads(run_with_peers(source, ROOT, folder).splitlines()[-1])


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("name", [*CASES, *REAL_FILES])
def test_the_reader_gives_what_decode_gives(outcomes, name, framework):
    if failure := outcomes[f"{framework} {name}"]:
        pytest.fail(failure, pytrace=False)
