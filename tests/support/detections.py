"""A detection dataset whose records a test can spoil one by one."""

import io

import numpy as np
from PIL import Image

from tests.support.files import encoded, picture

BOX, OBJECT = "image/object/bbox/", "image/object/"
CORNERS = ("xmin", "ymin", "xmax", "ymax")
NAMES = {1: "cat", 2: "dog"}
LABEL_MAP = "item { id: 1 name: 'cat' } item { id: 2 name: 'dog' }"
HEIGHT, WIDTH = 80, 120


def photo(seed):
    return encoded(picture(HEIGHT, WIDTH, seed=seed), "JPEG", quality=90)


def saved_again(data, format="JPEG", size=None, mode=None, **options):
    image = Image.open(io.BytesIO(data))
    return encoded(image.resize(size or image.size).convert(mode), format, **options)


def annotated(n, boxes=None, labels=None):
    """Record `n`, with one to three sound boxes unless others are given."""
    if boxes is None:
        boxes = [(0.125 * at, 0.25, 0.5, 0.75) for at in range(1, n % 3 + 2)]
    labels = [1, 2, 1, 2][: len(boxes)] if labels is None else labels
    columns = np.array(boxes, float).reshape(-1, 4).T
    return {BOX + name: values for name, values in zip(CORNERS, columns, strict=True)} | {
        "image/encoded": photo(n),
        "image/filename": f"{n}.jpg",
        "image/height": HEIGHT,
        "image/width": WIDTH,
        OBJECT + "class/label": labels,
        OBJECT + "class/text": np.array([NAMES[label].encode() for label in labels], object),
        OBJECT + "keypoint/x": np.repeat(np.array(labels, float) / 4, 2),
        OBJECT + "count": len(boxes),
    }


def files_under(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}
