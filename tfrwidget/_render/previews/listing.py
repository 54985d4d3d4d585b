"""Every number or byte of a value, a page at a time."""

import numpy as np

from ..._protocol.previews import ListingPreview, PreviewOptions, TextPage, View
from ..._schema.feature_type import Kind
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..planes import has_plane_items, rectangular
from ..text import scalar

_NUMBERS = 4000
_LINES = 400
_A_LINE = 64
_BYTES = 8192
_COPIED = 1 << 16
_PRINTABLE = bytes(byte if 32 <= byte < 127 else 46 for byte in range(256))


def numbers_preview(schema: Schema, value: Value, options: PreviewOptions) -> ListingPreview:
    """A step is a line. Where it has more axes or numbers than that holds, one step is shown."""
    steps, is_uneven = value.step_count, False
    step = options.position(steps) if steps > 1 else None
    if step is not None and has_plane_items(value) and value.has_many_items:
        array, padding = value.item(min(step, len(value.items) - 1)), None
    else:
        array, padding = rectangular(value)
        is_uneven = isinstance(value.decoded, list) and padding is not None
        if step is not None and len(array) == steps and (array.ndim > 2 or array[0].size > _A_LINE):
            array, padding = array[step], None if padding is None else padding[step]
        else:
            step = None
    has_step_lines = step is None and steps > 1 and len(array) == steps
    last = array.shape[-1] if array.ndim > 1 and array.size else 1 if has_step_lines else 10
    width = last if last <= _NUMBERS else 10
    each = min(_NUMBERS // width, _LINES if has_step_lines else _NUMBERS) * width
    flat, lines = array.ravel(), []
    for start in range(options.page * each, min(array.size, (options.page + 1) * each), width):
        row = flat[start : start + width]
        if is_uneven and padding is not None:
            row = row[~padding.ravel()[start : start + width]]
        index = np.unravel_index(start, array.shape) if array.ndim else ()
        label = ",".join(map(str, index[:-1] if array.ndim > 1 and width == last else index))
        lines.append((label, "  ".join(map(scalar, row))))
    axes, shown = ([], []) if step is None else ([steps], [step])
    pages = max(1, -(-array.size // each))
    listing: ListingPreview = {"lines": lines, "pages": pages, "axes": axes, "index": shown}
    return {**listing, "stepsAPage": each // width} if has_step_lines else listing


def hex_preview(schema: Schema, value: Value, options: PreviewOptions) -> ListingPreview:
    at = options.position(len(value.items))
    data = value.items[at] if value.items else b""
    lines = []
    for start in range(options.page * _BYTES, min(len(data), (options.page + 1) * _BYTES), 16):
        row = data[start : start + 16]
        lines.append((f"{start:06x}", f"{row.hex(' '):47}  {row.translate(_PRINTABLE).decode()}"))
    axes, index = ([len(value.items)], [at]) if len(value.items) > 1 else ([], [])
    pages = max(1, -(-len(data) // _BYTES))
    return {"lines": lines, "pages": pages, "axes": axes, "index": index}


def copied(value: Value, options: PreviewOptions) -> TextPage:
    """One page of the text that "Copy" gives. The pages join with nothing between them."""
    if value.is_bytes and options.view not in (View.NUMBERS, View.LINES, View.TOKENS, View.POINTS):
        is_text = value.feature_type.kind in (Kind.TEXT, Kind.JSON) and options.view is not View.HEX
        parts = (
            item.decode(errors="backslashreplace") if is_text else item.hex()
            for item in value.items
        )
        text, each = "\n".join(parts), 16 * _COPIED
        return {"text": text[options.page * each :][:each], "pages": max(1, -(-len(text) // each))}
    array, padding = rectangular(value)
    is_last = np.zeros(array.shape or (1,), bool)
    is_last[..., -1:] = array.ndim > 1
    if isinstance(value.decoded, list) and padding is not None:
        is_last[..., :-1] = padding[..., 1:]
        array, is_last = array[~padding], is_last[~padding]
    page = slice(options.page * _COPIED, (options.page + 1) * _COPIED)
    ends = np.where(is_last.ravel()[page], "\n", ", ").tolist()
    if ends and page.stop >= array.size:
        ends[-1] = ""
    text = "".join(
        scalar(item, 1 << 30) + end for item, end in zip(array.ravel()[page], ends, strict=True)
    )
    return {"text": text, "pages": max(1, -(-array.size // _COPIED))}
