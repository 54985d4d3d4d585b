import numpy as np

from tests.support.files import entry, feature, field, varint
from tfrwidget._protos.batch import BYTES, KINDLESS, kind_code
from tfrwidget._protos.columnar import BlockDecoder
from tfrwidget._protos.parsed import same_family
from tfrwidget._protos.payload import parse_payload

NAMES = [
    "a",
    "b",
    "",
    "image/object/bbox/xmin",
    "image/object/bbox/xmax",
    "é" * 70,
    "k" * 300,
    "a\0",
]
INTS = np.array([0, 1, 127, 128, 300, 2**14, 2**28, 2**35, 2**62, -1, -(2**63), 2**63 - 1])


def random_values(rng, kind=None, count=None):
    count = rng.choice([0, 1, 1, 1, 2, 5, 200]) if count is None else count
    match rng.integers(4) if kind is None else kind:
        case 0:
            return None
        case 1:
            return np.array([rng.bytes(rng.choice([0, 3, 30])) for _ in range(count)], object)
        case 2:
            return rng.normal(size=count)
    return rng.choice(INTS, count)


def odd_feature(rng):
    """Encodings that protobuf accepts and its libraries do not write."""
    packed = field(1, varint(5) + varint(-2))
    return [
        field(3, b"\x08" + varint(-7) + b"\x08\x01"),
        field(2, b"\x0d" + np.float32(1.5).tobytes()),
        field(3, packed + packed),
        field(3, packed) + field(3, packed),
        field(3, packed) + feature(b"last wins"),
        field(9, b"unknown") + field(3, packed + b"\x10\x01"),
        field(3, b"\x0a\x82\x00\x01\x02"),
        field(3, field(1, b"\x81\x00")),
        field(3, field(1, b"")),
        field(1, field(1, b"a") + field(2, b"unknown")),
    ][rng.integers(10)]


def random_payload(rng, oddness):
    def one_feature():
        return odd_feature(rng) if rng.random() < oddness else feature(random_values(rng))

    def entries(body):
        names = rng.choice(
            len(NAMES) - (not oddness) * 2, rng.integers(5), replace=rng.random() < oddness
        )
        return b"".join(
            field(1, field(2, body()) + field(1, NAMES[at].encode()))
            if rng.random() < oddness
            else entry(NAMES[at], body())
            for at in names
        )

    parts = [field(1, entries(one_feature))]
    if rng.random() < 0.5:
        steps = lambda: b"".join(field(1, one_feature()) for _ in range(rng.choice([0, 1, 4])))  # noqa: E731
        parts.append(field(2, entries(steps)))
    if rng.random() < oddness:
        parts.insert(
            rng.integers(2), [field(7, b"x"), field(1, entries(one_feature))][rng.integers(2)]
        )
    return b"".join(parts)


def by_protobuf(payload, names):
    def plain(values):
        if values is None:
            return KINDLESS, []
        return kind_code(values), [v if isinstance(v, bytes) else v.tobytes() for v in values]

    record = parse_payload(payload)
    keys = record.keys() if same_family("Example", record.type) else ()
    return {k: list(map(plain, record.steps(k))) for k in keys if not names or k.name in names}


def by_columns(opened, names):
    [(_, block)] = opened._records.blocks(1 << 30)
    batches = BlockDecoder("Example").decode(block, np.arange(len(block)), names)
    records = [{} for _ in block]
    for batch in batches:
        for key, lists in batch.columns.items():
            values = {kind: iter(lists.values(kind)) for kind in (1, 2, 3)}
            for row in lists.rows:
                records[batch.addresses[row]][key] = []
            for row, kind, count in zip(lists.feature_rows, lists.kinds, lists.counts, strict=True):
                items = [next(values[kind]) for _ in range(count)]
                items = items if kind == BYTES else [item.tobytes() for item in items]
                records[batch.addresses[row]][key].append((kind, items))
            assert not [item for rest in values.values() for item in rest]
    return records, batches


def check(dataset, payloads, names=None):
    opened = dataset(payloads)
    assert len(opened) == len(payloads)
    records, batches = by_columns(opened, names)
    for record, payload in zip(records, payloads, strict=True):
        assert record == by_protobuf(payload, names), payload
    return sum(len(batch) for batch in batches if batch.is_regular)
