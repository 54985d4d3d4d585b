"""A source of random records of many usual sorts, and ways in which later ones can go wrong."""

import numpy as np

from tests.support.files import example

CITIES = ["Oslo", "Lima", "Pune", "Accra"]


def draw(seed, count):
    rng = np.random.default_rng(seed)
    records = []
    for number in range(count):
        record = {
            "id": seed * 1_000_000 + number,
            "label": int(rng.integers(5)),
            "city": CITIES[rng.integers(4)],
            "shop": f"shop {min(rng.zipf(2), 500)}",
            "age": int(rng.normal(40, 10)),
            "visits": int(rng.poisson(3)),
            "price": float(np.float32(rng.lognormal(2, 1))),
            "vector": rng.normal(size=6).astype(np.float32),
            "tokens": rng.integers(30_000, size=rng.geometric(0.1)),
            "note": f"note {rng.integers(1 << 40)}",
        }
        if rng.random() < 0.4:
            record["discount"] = float(np.float32(rng.random()))
        records.append((record, {"track": list(rng.random((rng.integers(1, 9), 2), np.float32))}))
    return records


def serialized(records, *, has_lists=True):
    return [example(plain, lists if has_lists else None) for plain, lists in records]


# A code, the feature, and what happens to a record's features and feature lists.
CHANGES = {
    "dropped key": ("missing-key", "age", lambda r, s: r.pop("age")),
    "new key": ("schema-new-key", "extra", lambda r, s: r.update(extra=1)),
    "changed kind": ("kind-drifts", "age", lambda r, s: r.update(age=40.5)),
    "changed length": ("rare-count", "vector", lambda r, s: r.update(vector=r["vector"][:5])),
    "new class id": ("schema-new-value", "label", lambda r, s: r.update(label=5)),
    "new class name": ("schema-new-value", "city", lambda r, s: r.update(city="oslo")),
    "scaled floats": ("schema-range", "vector", lambda r, s: r.update(vector=r["vector"] * 100)),
    "scaled ints": ("schema-range", "age", lambda r, s: r.update(age=r["age"] * 100)),
    "new NaN": ("not-finite", "price", lambda r, s: r.update(price=float("nan"))),
    "wider step": ("rare-count", "track", lambda r, s: s["track"].append([0.5] * 3)),
    "dropped list": ("missing-key", "track", lambda r, s: s.pop("track")),
    "new list": ("schema-new-key", "more", lambda r, s: s.update(more=[[1]])),
}
CHANGED = [3, 50, 51]


def changed(name, count=100):
    records = draw(99, count)
    for number in CHANGED:
        CHANGES[name][2](*records[number])
    return serialized(records)
