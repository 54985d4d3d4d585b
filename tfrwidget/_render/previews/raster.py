"""Pictures and heatmaps."""

from ..._protocol.previews import PreviewOptions, RasterPreview
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..colours import Style, choose_scale, legend
from ..pictures import draft_plane, encode, fitted, mask_layer, overlays, tile
from ..planes import keeps_aspect, plane_of
from ..text import number

_SIDE = 768
_LOSSLESS_CELLS = 200_000


def preview(schema: Schema, value: Value, options: PreviewOptions) -> RasterPreview:
    drafted = None if options.region else draft_plane(value, options.axes, _SIDE)
    plane = drafted[0] if drafted else plane_of(value, options.axes)
    array, padding = plane.array, plane.padding
    height, width = full = drafted[1] if drafted else array.shape[:2]
    channels = array.shape[2] if array.ndim == 3 else 1
    channel = (
        min(options.channel, channels - 1) if channels in (3, 4) or options.channel >= 0 else 0
    )
    if array.ndim == 3 and channel >= 0:
        array, padding = array[..., channel], None if padding is None else padding[..., channel]
    is_picture = keeps_aspect(value, plane)
    scale = choose_scale(array, value.feature_type.role, padding)
    key = legend(array, scale, padding)
    (left, right), (top, bottom) = options.span(width), options.span(height, 1)
    if options.region:
        array = array[top:bottom, left:right]
        padding = None if padding is None else padding[top:bottom, left:right]
    size = fitted(array.shape, _SIDE, is_picture)
    pixels, is_reduced = tile(array, padding, scale, size)
    is_photograph = scale.style in (Style.PLAIN, Style.CHANNELS)
    is_lossy = is_photograph and pixels.size > (_LOSSLESS_CELLS if options.region else 20_000)
    step = plane.index[0] if plane.index else 0
    is_whole = array.shape[:2] == (bottom - top, right - left)
    result: RasterPreview = {
        **overlays(schema, value, step, (width, height)),
        "image": encode(pixels, lossy=is_lossy),
        "region": (left, top, right, bottom),
        "width": width,
        "height": height,
        "isExact": is_whole and not (is_reduced or is_lossy),
        "isPicture": is_picture,
        "stepsAcross": plane.is_transposed,
        "axes": plane.axes,
        "index": plane.index,
        "channels": channels,
        "channel": channel if channels > 1 else -1,
        "legend": key,
    }
    if layer := mask_layer(schema, value, step, (left, top, right, bottom), full, size):
        result["masks"] = layer
    return result


def probe(value: Value, options: PreviewOptions, at: list[int]) -> str:
    plane = plane_of(value, options.axes)
    column, row = (
        min(max(0, n), size - 1) for n, size in zip(at, plane.array.shape[1::-1], strict=True)
    )
    cell = plane.array[row, column]
    text = ", ".join(map(number, cell)) if cell.ndim else number(cell)
    names = value.feature_type.names
    if names and cell.dtype.kind in "iu" and not cell.ndim and (name := names.name(int(cell))):
        text += f" ({name})"
    if plane.padding is not None and plane.padding[row, column].all():
        text = "no value" if isinstance(value.decoded, list) else f"{text} (padding)"
    index = [*plane.index, *((column, row) if plane.is_transposed else (row, column))]
    return f"[{', '.join(map(str, index))}] = {text}"
