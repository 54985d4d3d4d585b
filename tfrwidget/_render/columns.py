"""A feature as a column of the table."""

from .._analysis.row_lists import natural_sort
from .._protocol.table import Column
from .._protos.parsed import Key
from .._query.expression import quoted
from .._schema.describe import column_shape, column_type
from .._schema.feature_type import Kind, Role
from .._schema.schema import Schema
from .._stats.statistics import Statistics
from .cards import column_id


def describe_column(schema: Schema, statistics: Statistics, key: Key) -> Column:
    found = statistics.features.get(key)
    feature_type, sampled = schema.reading(key), schema.column(key)
    sizes = (found.steps if key.is_list else found.lengths).numbers if found else None
    lengths = None
    if sizes and sizes.count:
        seen = [int(sizes.min), int(sizes.max), *(() if key.is_list else sampled.lengths)]
        lengths = min(seen), max(seen)
    label = column_type(schema, key, lengths, found.side_ranges if found else ())
    rank = len(column_shape(schema, key, lengths))
    is_number = feature_type.kind == Kind.NUMBERS and not rank and not feature_type.names
    is_picture = feature_type.role in (Role.PICTURE, Role.MASK) or feature_type.kind == Kind.VIDEO
    return {
        "id": column_id(key),
        "name": key.name,
        "quoted": quoted(key.name),
        "isList": key.is_list,
        "type": label,
        "description": feature_type.description,
        "isNumber": is_number,
        "isPicture": is_picture,
        "isTall": is_picture or (rank > 1 and feature_type.kind != Kind.TEXT),
        "sortsBy": natural_sort(schema, statistics, key),
    }
