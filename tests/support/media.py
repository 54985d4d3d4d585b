import numpy as np

from tests.support.files import encoded, picture
from tfrwidget._protos.tensor import serialize_tensor


def rgb(n, channels=3, height=24):
    return picture(height, 32, channels, n)


def depth(n, dtype="f4"):
    return (rgb(n, 1) / 7).astype(dtype).tobytes()


def jpeg(n):
    return encoded(rgb(n), "JPEG")


def png(n):
    return encoded(rgb(n))


def tensor(n, dtype="f8"):
    return serialize_tensor(np.arange(n, n + 15, dtype=dtype).reshape(5, 3))
