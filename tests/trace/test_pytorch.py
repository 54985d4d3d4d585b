"""PyTorch pipelines: the `tfrecord` package's datasets, our generated reader, and layers."""

import pytest

from tests.support.pipeline_cases import Case, check_case, indented, run_cases

SCRIPT = """import io
import numpy as np
import tfrwidget
import torch
from PIL import Image
from tfrecord.torch.dataset import MultiTFRecordDataset, TFRecordDataset
from torch import nn
from torch.utils.data import DataLoader
def transform(f):
{body}
records = {dataset}
dataset = DataLoader(records, batch_size=4{options})
for batch in dataset:
    {use}
"""
PICTURE = 'x = np.array(Image.open(io.BytesIO(f["image"])))\n'
PLANES = PICTURE + "x = torch.from_numpy(x).permute(2, 0, 1)\n"
PAIR = PLANES + 'return x / 255, f["label"]'
LOGITS = "nn.functional.cross_entropy(nn.Linear(6720, {})(batch[0].flatten(1)), {})  # here"
PAD = ", collate_fn=lambda rows: nn.utils.rnn.pad_sequence(rows, batch_first=True)"


def case(name, data, body, *expected, use="pass", options="", description=None, **more):
    dataset = data
    if "(" not in data:
        dataset = f'TFRecordDataset("{data}.tfrecord", None, {description}, transform=transform)'
    source = SCRIPT.format(body=indented(body), dataset=dataset, use=use, options=options)
    return Case(name, source, *expected, **more)


def generated(name, data, *expected, then="", **more):
    source = f"""import pathlib, runpy, tfrwidget, torch
code = tfrwidget.open("{data}.tfrecord").code("pytorch")
pathlib.Path("{name}-reader.py").write_text(code)
made = runpy.run_path("{name}-reader.py")
dataset = made["batches"]
{then}
"""
    return Case(name, source, *expected, **more)


# fmt: off
CASES = [
    case("alpha", "alpha", PICTURE + "return x", "odd-mode", "image", [3, 17]),
    case("alpha-in-workers", "alpha", PLANES + "return x", "odd-mode", "image", [3, 17],
        options=", num_workers=1"),
    case("sizes", "sizes", PICTURE + "return {'x': x}", "varying-size", "image", [5, 11]),
    case("lengths", "rows", 'return torch.tensor(f["tokens"])', "varying-size", "tokens"),
    case("cut", "cut", 'return np.array(Image.open(io.BytesIO(f["image"])).convert("RGB"))  # here',
        "cut-picture", "image", [7], is_corrected=False),
    case("other-kind", "photos", "return f", "spec-kind", "label", description={"label": "float"},
        mend=("'label': 'float'", "{snippet}")),
    case("key-absent",
        'MultiTFRecordDataset("shard-{}.tfrecord", None, dict.fromkeys("012", 1 / 3), '
        '{"label": "int"}, infinite=False)', "return f", "missing-key", "label", [9, 13],
        is_corrected=False),
    case("floats-as-bytes", "arrays", 'x = np.frombuffer(f["depth"], dtype=np.uint8)\n'
        "return x.reshape(16, 20)  # here", "wrong-dtype", "depth"),
    case("view-for-permute", "photos",
        PICTURE + "return torch.from_numpy(x).view(3, 40, 56)  # here", "scrambled-picture",
        "image", severity="warning"),
    case("channels-last", "photos", PICTURE + "return x", "channel-order", "image",
        use="nn.Conv2d(3, 2, 3)(batch.float())  # here"),
    case("bytes-to-layer", "photos", PLANES + "return x", "wrong-dtype", "image",
        use="nn.Conv2d(3, 2, 3)(batch)  # here"),
    case("not-flattened", "photos", PAIR, "model-input", "image",
        use="nn.Linear(6720, 2)(batch[0])  # here"),
    case("labels-in-a-column", "photos", PAIR, "wrong-loss", "label",
        use=LOGITS.format(4, "batch[1]")),
    case("too-few-classes", "photos", PAIR, "out-of-range", "label", list(range(3, 24, 4)),
        use=LOGITS.format(3, "batch[1][:, 0]"), is_corrected=False),
    case("small-embedding", "rows", 'return torch.tensor(f["tokens"])', "out-of-range", "tokens",
        [9], options=PAD, use="nn.Embedding(10, 2)(batch)  # here", is_corrected=False),
    case("model-given", "photos", PICTURE + 'return x.astype(np.float32), f["label"]',
        "channel-order", "image", use="model = nn.Conv2d(3, 2, 3)", is_corrected=False),
    case("sound", "photos", PAIR, use="model = nn.Conv2d(3, 2, 3)", through=24),
    case("padded", "rows", 'return torch.tensor(f["tokens"])', options=PAD, through=24),
    generated("reader", "sizes", through=24),
    generated("reader-of-damaged", "damaged", through=23),
    generated("reader-stacked", "alpha", "odd-mode", "image", [3, 17], is_corrected=False,
        then="dataset = torch.utils.data.DataLoader(dataset.dataset, 4, shuffle=True)"),
    generated("reader-subset", "alpha", "odd-mode", "image", [17], is_corrected=False, then=
        "dataset = torch.utils.data.DataLoader(torch.utils.data.Subset(dataset.dataset, "
        "range(8, 20)), 4)"),
    Case("function", 'import torch, tfrwidget\nds = tfrwidget.open("arrays.tfrecord")\n'
        "from tfrecord.example_pb2 import Example\ndef parse(raw):\n"
        '    data = Example.FromString(raw).features.feature["pixels"].bytes_list.value[0]\n'
        "    return torch.frombuffer(bytearray(data), dtype=torch.uint8).reshape(56, 40, "
        "3)  # here\n"
        "trace = ds.trace(parse, batch=4)", "scrambled-picture", "pixels", severity="warning"),
]
# fmt: on


@pytest.fixture(scope="module")
def found(run_with_peers, tmp_path_factory):
    return run_cases(run_with_peers, tmp_path_factory.mktemp("pytorch"), CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_first_finding_is_the_fault_and_its_fix_works(found, case):
    check_case(case, found[case.name])
