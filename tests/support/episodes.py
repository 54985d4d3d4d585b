"""Robot episodes, as arrays with a step along the first axis, and stored in several ways."""

import numpy as np

from tests.support.files import encoded, example, picture
from tfrwidget._protos.tensor import serialize_tensor

_SCENE = picture(16, 600)


def episode(seed, length=None, width=7):
    """The last dimension is a gripper, which rests in half of the episodes."""
    rng = np.random.default_rng(seed)
    length = rng.integers(24, 45) if length is None else length
    action = rng.normal(0, 0.02, (length, width)).astype("float32")
    state = action.cumsum(axis=0)
    action[:, -1] = state[:, -1] = np.arange(length) > length // 2 if seed % 2 else 0
    steps = np.arange(length)
    return {
        "action": action,
        "state": state,
        "camera": np.stack([_SCENE[:, 3 * n + seed :][:, :20] for n in range(length)]),
        "is_first": (steps == 0).astype(int),
        "is_last": (steps == length - 1).astype(int),
    }


def rlds(arrays):
    """Flattened into an Example, with an encoded picture a step."""
    return {
        "steps/action": arrays["action"],
        "steps/observation/state": arrays["state"],
        "steps/observation/image": [encoded(frame) for frame in arrays["camera"]],
        "steps/is_first": arrays["is_first"],
        "steps/is_last": arrays["is_last"],
    }


def sequence(arrays):
    """A SequenceExample with raw frames, under names that do not say which is the action."""
    lists = {
        "u": arrays["action"],
        "q": arrays["state"],
        "wrist": [frame.tobytes() for frame in arrays["camera"]],
        "is_first": arrays["is_first"],
        "is_last": arrays["is_last"],
    }
    return example({"height": 16, "width": 20}, lists)


def unshaped(arrays):
    """An Example of raw bytes a step, whose dtypes and shapes are stored nowhere."""
    names = {"action": "action", "state": "proprio", "camera": "rgb"}
    raw = {f"steps/{to}": [step.tobytes() for step in arrays[name]] for name, to in names.items()}
    return raw | {f"steps/{name}": arrays[name] for name in ("is_first", "is_last")}


def tensors(arrays):
    """A SequenceExample of float64 tensors, with all the frames in one context feature."""
    lists = {
        "command": [serialize_tensor(step.astype(float)) for step in arrays["action"]],
        "joints": [serialize_tensor(step.astype(float)) for step in arrays["state"]],
        "is_first": arrays["is_first"],
        "is_last": arrays["is_last"],
    }
    return example({"video": serialize_tensor(arrays["camera"])}, lists)
