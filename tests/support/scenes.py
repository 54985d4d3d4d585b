import numpy as np

from tests.support.files import encoded, write

COLOURS = {1: (250, 0, 0), 2: (0, 0, 250)}
LABEL_MAP = "item { id: 1 name: 'red' } item { id: 2 name: 'blue' } item { id: 3 name: 'green' }"


def scene(*boxes, width=300, height=200):
    """Each box is a class, left, top, width and height, and is painted in its class's colour."""
    pixels = np.zeros((height, width, 3), np.uint8)
    for label, x, y, across, down in boxes:
        pixels[y : y + down, x : x + across] = COLOURS[label]
    label, x, y, across, down = np.array(boxes, int).reshape(-1, 5).T
    corners = {"xmin": x / width, "xmax": (x + across) / width}
    corners |= {"ymin": y / height, "ymax": (y + down) / height}
    return {"image/encoded": encoded(pixels), "image/object/class/label": label} | {
        f"image/object/bbox/{name}": values for name, values in corners.items()
    }


def write_scenes(folder):
    train = [
        scene((1, 7, 9, 32, 32), (1, 60, 50, 31, 33), (2, 150, 20, 100, 120)),
        scene(),
        scene((1, 40, 40, 80, 10), width=160, height=90),
    ]
    write(folder / "train.tfrecord", train)
    write(folder / "val.tfrecord", [scene((2, 10, 10, 20, 60))])
    (folder / "label_map.pbtxt").write_text(LABEL_MAP)
    return folder
