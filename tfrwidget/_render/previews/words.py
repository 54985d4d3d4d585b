"""Text and trees."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..._protocol.previews import PreviewOptions, TextPreview, TreeLevel
from ..._schema.feature_type import Kind
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..outline import Node, bytes_node, level
from ..planes import rectangular
from ..text import scalar

_CHARACTERS = 50_000
_TEXTS = 200


def text_preview(schema: Schema, value: Value, options: PreviewOptions) -> TextPreview:
    """Pages hold whole texts, but for a text that is longer than a page."""
    is_tensor = value.feature_type.kind in (Kind.TENSOR, Kind.NPY)
    items = rectangular(value)[0].ravel().tolist() if is_tensor else value.items
    pages: list[list[tuple[int, str]]] = [[]]
    used = 0
    positions: Iterable[int] = range(count := len(items))
    if value.key.is_list and not is_tensor:
        sizes = [0 if each is None or each.dtype != object else len(each) for each in value.steps]
        positions = np.repeat(range(count := len(sizes)), sizes).tolist()
    for position, item in zip(positions, items, strict=True):
        text = item.decode(errors="backslashreplace") if isinstance(item, bytes) else str(item)
        for start in range(0, max(1, len(text)), _CHARACTERS):
            if used >= _CHARACTERS or len(pages[-1]) == _TEXTS:
                pages.append([])
                used = 0
            pages[-1].append((position, text[start : start + _CHARACTERS]))
            used += len(pages[-1][-1][1])
    return {
        "items": pages[min(options.page, len(pages) - 1)],
        "pages": len(pages),
        "pageStarts": [page[0][0] for page in pages if page],
        "count": count,
    }


def tree_preview(schema: Schema, value: Value, options: PreviewOptions) -> TreeLevel:
    kind = value.feature_type.kind

    def roots() -> Iterator[Node]:
        nodes = (bytes_node(scalar(at), item, kind) for at, item in enumerate(value.items))
        if len(value.items) != 1 or kind == Kind.PICKLE:
            return nodes
        only = next(nodes)
        return only.children() if only.children else iter([only])

    return level(roots, options.axes, options.page)
