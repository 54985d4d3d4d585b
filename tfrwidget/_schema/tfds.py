"""The feature types that a TFDS `features.json` declares."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from .._protos.parsed import StoredKind
from .feature_type import REST, Evidence, FeatureType, Format, Kind, Role
from .vocabulary import Vocabulary

Node = dict[str, Any]
Sides = tuple[int, ...]
"""A picture's height and width."""
_MEMBERS = (
    "featuresDict",
    "sequence",
    "tensor",
    "image",
    "classLabel",
    "text",
    "audio",
    "video",
    "boundingBox",
    "translation",
    "jsonFeature",
)
_MEMBER_OF_CLASS = {
    "FeaturesDict": "featuresDict",
    "Sequence": "sequence",
    "Dataset": "sequence",
    "Tensor": "tensor",
    "Scalar": "tensor",
    "Image": "image",
    "LabeledImage": "image",
    "ClassLabel": "classLabel",
    "Text": "text",
    "Audio": "audio",
    "Video": "video",
    "BBoxFeature": "boundingBox",
    "Translation": "translation",
    "TranslationVariableLanguages": "translation",
}
_FLAT = "ragged_flat_values"
_DECLARED = FeatureType(Kind.NUMBERS, evidence=Evidence.SIDECAR, reason="declared in features.json")


@dataclass(frozen=True)
class _Place:
    """Where a node is in the tree of features."""

    path: tuple[str, ...] = ()
    sequences: int = 0
    timed: bool = False
    length: int = REST
    """Of the innermost Sequence around it."""


def declared_types(
    document: Node, label_names: Callable[[str], Vocabulary | None]
) -> dict[str, FeatureType]:
    """By stored name. `label_names` reads the labels file that has a given stem."""
    return dict(_walk(document, _Place(), label_names))


def fitted_to_values(
    declared: FeatureType, stored: str, guess: Callable[[], FeatureType]
) -> FeatureType:
    """A declared type, completed by a guess where features.json leaves the kind of bytes open."""
    holds_bytes = stored == StoredKind.BYTES
    if declared.kind == Kind.IMAGE and holds_bytes:
        return replace(declared, format=guess().format)
    if declared.kind and (not stored or holds_bytes != (declared.kind == Kind.NUMBERS)):
        return declared
    guessed = replace(guess(), description=declared.description, optional=declared.optional)
    if declared.kind or not holds_bytes:
        return guessed
    return replace(
        guessed, lead=declared.lead, timed=declared.timed, row_lengths=declared.row_lengths
    )


def stored_names(name: str) -> list[str]:
    """The names under which TFDS may store the values of a ragged or variably shaped feature."""
    return [f"{name}/{suffix}" for suffix in ("value", _FLAT, f"value/{_FLAT}")]


def without_features(node: Node, stored: Collection[str], path: str = "") -> bool:
    """Removes from a features.json the features with these stored names. True if none is left."""
    _, member, content = _content(node)
    if member == "sequence":
        return without_features(content["feature"], stored, path)
    if member != "featuresDict":
        return any(f"{name}/".startswith(path) for name in stored)
    children = content.get("features", {})
    for name in [n for n in children if without_features(children[n], stored, f"{path}{n}/")]:
        del children[name]
    return not children


def open_picture_sides(node: Node, found: Mapping[str, Collection[Sides]], path: str = "") -> None:
    """Leaves the height and width of a features.json's picture open, if others were `found`."""
    _, member, content = _content(node)
    if member == "sequence":
        open_picture_sides(content["feature"], found, path)
    elif member == "featuresDict":
        for name, child in content.get("features", {}).items():
            open_picture_sides(child, found, f"{path}{name}/")
    elif member == "image" and (shape := content.get("shape")):
        sizes = shape.get("dimensions", []) if isinstance(shape, dict) else shape
        for sides in found.get(path.removesuffix("/"), ()):
            for axis, (size, side) in enumerate(zip(sizes, sides, strict=False)):
                if size is not None and int(size) != side:
                    sizes[axis] = str(REST) if isinstance(shape, dict) else None


def has_room_for(old: bytes, new: bytes) -> bool:
    """Whether two features.json differ only in sizes that the old one leaves open."""

    def fits(one: Any, other: Any, is_size: bool = False) -> bool:
        if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
            return all(fits(one[key], other[key], key in ("shape", "dimensions")) for key in one)
        if is_size and isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
            return all(size in (its, str(REST), None) for size, its in zip(one, other, strict=True))
        return bool(one == other)

    with suppress(ValueError):
        return fits(json.loads(old), json.loads(new))
    return False


def _content(node: Node) -> tuple[str, str, Node]:
    """The class name, the member that says what the node is, and that member's content."""
    class_name = (node.get("pythonClassName") or node.get("type") or "").rpartition(".")[2]
    member = next((member for member in _MEMBERS if member in node), "")
    if member and member != "jsonFeature":
        return class_name, member, node[member]
    content = node[member]["json"] if member else node.get("content", {})
    content = json.loads(content) if isinstance(content, str) else content
    member = _MEMBER_OF_CLASS.get(class_name, "")
    if member == "featuresDict" and "proto_cls" not in node:
        content = {"features": content}
    return class_name, member, content


def _walk(
    node: Node, place: _Place, label_names: Callable[[str], Vocabulary | None]
) -> Iterator[tuple[str, FeatureType]]:
    class_name, member, content = _content(node)
    if member == "featuresDict":
        for name, child in content.get("features", {}).items():
            yield from _walk(child, replace(place, path=(*place.path, name)), label_names)
    elif member == "sequence":
        timed = place.timed or (class_name == "Dataset" and not place.sequences)
        inner = _Place(place.path, place.sequences + 1, timed, int(content.get("length") or REST))
        yield from _walk(content["feature"], inner, label_names)
    elif member == "translation":
        parts = content.get("languages") or ()
        if class_name == "TranslationVariableLanguages":
            parts, place = (
                ("language", "translation"),
                replace(place, sequences=place.sequences + 1),
            )
        for part in parts:
            yield from _walk({"text": {}}, replace(place, path=(*place.path, part)), label_names)
    elif leaf := _leaf(member, content):
        name = "/".join(place.path)
        names = label_names("-".join(part.replace("/", ".") for part in place.path))
        description, optional = str(node.get("description", "")), bool(content.get("optional"))
        leaf = replace(leaf, names=names, description=description, optional=optional)
        if member == "video":
            place = _Place(place.path, place.sequences + 1, place.timed or not place.sequences)
        if leaf.kind == Kind.RAW and (leaf.shape or ()).count(REST) > 1:
            yield from _with_stored_shape(name, leaf, place)
        else:
            yield _in_sequences(name, leaf, place)


def _with_stored_shape(
    name: str, leaf: FeatureType, place: _Place
) -> Iterator[tuple[str, FeatureType]]:
    """A tensor with several open sizes is stored as its bytes and, beside them, its shape."""
    sizes = replace(
        _DECLARED, dtype="int32", shape=(len(leaf.shape or ()),), optional=leaf.optional
    )
    sizes_name, sizes = _in_sequences(f"{name}/shape", sizes, place)
    yield sizes_name, sizes
    if place.sequences:
        leaf = replace(leaf, shape=(REST,), item_shapes=sizes_name)
    else:
        leaf = replace(leaf, shape=(sizes_name,))
    yield _in_sequences(f"{name}/value", leaf, place)


def _in_sequences(name: str, leaf: FeatureType, place: _Place) -> tuple[str, FeatureType]:
    if not place.sequences:
        return name, leaf
    shape = leaf.shape or ()
    if leaf.kind != Kind.NUMBERS:
        leaf = replace(leaf, lead=(REST, *leaf.lead))
    elif REST not in shape:
        leaf = replace(leaf, shape=(REST, *shape))
    elif place.sequences == 1 and place.length > 0:
        leaf = replace(leaf, shape=(place.length, *shape))
    leaf = replace(leaf, timed=place.timed)
    if place.sequences == 1:
        return name, leaf
    lengths = tuple(f"{name}/ragged_row_lengths_{n}" for n in range(place.sequences - 1))
    return f"{name}/{_FLAT}", replace(leaf, row_lengths=lengths)


def _leaf(member: str, content: Node) -> FeatureType | None:
    shape = content.get("shape") or ()
    sizes = shape.get("dimensions", ()) if isinstance(shape, dict) else shape
    shape = tuple(REST if size is None else int(size) for size in sizes)
    dtype = str(content.get("dtype", "")).removeprefix("tf.").rstrip("_")
    encoding = str(content.get("encoding", "none")).lower()
    tensor = replace(_DECLARED, dtype=dtype, shape=shape)
    if encoding in ("bytes", "zlib"):
        wrapping = Format.ZLIB if encoding == "zlib" else Format.NONE
        tensor = replace(tensor, kind=Kind.RAW, format=wrapping)
    match member:
        case "tensor" if dtype in ("string", "str", "object"):
            return replace(_DECLARED, kind=Kind.UNKNOWN, lead=shape)
        case "tensor":
            return tensor
        case "text":
            return replace(_DECLARED, kind=Kind.TEXT)
        case "classLabel":
            return replace(_DECLARED, shape=(), role=Role.CLASS)
        case "image" | "video":
            is_mask = (
                content.get("useColormap") or content.get("use_colormap") or "label" in content
            )
            return replace(
                _DECLARED, kind=Kind.IMAGE, dtype=dtype, role=Role.MASK if is_mask else Role.PICTURE
            )
        case "audio" if content.get("lazyDecode") or content.get("lazy_decode"):
            return replace(_DECLARED, kind=Kind.UNKNOWN)
        case "audio":
            rate = int(content.get("sampleRate") or content.get("sample_rate") or 0)
            return replace(tensor, shape=shape or (REST,), role=Role.WAVEFORM, rate=rate)
        case "boundingBox":
            order = str(content.get("bboxFormat") or "REL_YXYX").removeprefix("REL_").lower()
            return replace(_DECLARED, shape=(4,), role=Role.BOXES, format=order)
    return None
