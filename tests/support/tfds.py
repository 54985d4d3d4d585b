import json

from tests.support.files import frames
from tests.support.numbered import numbered


def tfds_files(lengths, declared=None, **split):
    files, start = {}, 0
    for shard, length in enumerate(lengths):
        name = f"d-train.tfrecord-{shard:05}-of-{len(lengths):05}"
        files[name] = frames(numbered(start, start := start + length, 200))
    split |= {"name": "train", "shardLengths": list(map(str, declared or lengths))}
    return files | {"dataset_info.json": json.dumps({"splits": [split]}).encode()}


def saved(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder
