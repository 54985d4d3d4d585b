"""Which features of an episode are its flags, actions, states and cameras."""

from collections.abc import Mapping
from typing import NamedTuple

from ..._protos.parsed import Key
from ..feature_type import FeatureType, Kind, Role
from ..sample import Column, Sample, words
from ..value import Value

_ACTION = {"action", "actions", "act", "command", "commands", "cmd", "control", "controls", "ctrl"}
_ROBOT = {"observation", "observations", "obs", "state", "states", "proprio", "robot", "gripper"}
_ROBOT |= {"joint", "joints", "qpos", "qvel", "torque", "torques", "ee", "eef", "effector"}
_CAMERA = {"camera", "cam", "image", "images", "img", "rgb", "depth", "frame", "frames", "pixels"}
_FLAGS = ({"first"}, {"last"})
_GRIPPER = {"gripper", "grip", "finger", "fingers"}
_BOOKKEEPING = {"reward", "rewards", "discount", "done", "terminal", "terminate", "success", "mask"}
_HOLDS_NUMBERS = (Kind.NUMBERS, Kind.RAW, Kind.BYTES, Kind.TENSOR, Kind.NPY)
_TWO_ARMS = 12
_SMALLEST_FRAME = 100


class EpisodeColumns(NamedTuple):
    """The features that have a value for each step, by what they are."""

    firsts: list[Key]
    lasts: list[Key]
    actions: list[Key]
    states: list[Key]
    cameras: list[Key]


def find_episode_columns(sample: Sample, types: Mapping[Key, FeatureType]) -> EpisodeColumns | None:
    """None for other sequences than an agent's episodes, such as sentences, sounds and clips."""
    found = EpisodeColumns([], [], [], [], [])
    names: set[str] = set()
    for key, feature_type in sorted(types.items()):
        if not feature_type.timed or feature_type.row_lengths:
            continue
        own, last_words = set(words(key.name)), words(key.name.rpartition("/")[2])
        if _is_camera(sample.columns[key], feature_type):
            found.cameras.append(key)
        elif feature_type.kind == Kind.NUMBERS and set(last_words) - {"is", "step"} in _FLAGS:
            (found.firsts if "first" in last_words else found.lasts).append(key)
        elif _is_measured(feature_type) and not own & _BOOKKEEPING:
            (found.actions if own & _ACTION else found.states).append(key)
            names |= own
    is_robot = bool(names & _ROBOT or (found.actions and (found.states or found.cameras)))
    has_sensors = bool(found.cameras) and len(found.states) > 1
    return found if found.firsts or found.lasts or is_robot or has_sensors else None


def _is_camera(column: Column, feature_type: FeatureType) -> bool:
    """Raw frames whose shape is stored nowhere are told by their name and size."""
    if not column.items:
        return False
    item, record = column.items[0]
    is_flattened = column.is_numeric and not column.key.is_list
    size = feature_type.values_a_step or 0 if is_flattened else len(item)
    is_named = bool(column.words & _CAMERA) and _is_measured(feature_type)
    return (is_named and size >= _SMALLEST_FRAME) or Value(
        column.key, feature_type, record
    ).has_frames


def _is_measured(feature_type: FeatureType) -> bool:
    is_plain = feature_type.role in (Role.NONE, Role.POINTS) and not feature_type.is_padded
    is_number = feature_type.dtype not in ("bool", "string", "object")
    return feature_type.kind in _HOLDS_NUMBERS and is_plain and is_number


def is_gripper(key: Key) -> bool:
    return bool(_GRIPPER.intersection(words(key.name)))


def gripper_dimensions(width: int) -> set[int]:
    """Where a state usually has its gripper: last, and for two arms in the middle too."""
    has_two_arms = width >= _TWO_ARMS and not width % 2
    return {width - 1, width // 2 - 1} if has_two_arms else {width - 1}
