"""A profile as a table, a line for each feature."""

from ..._base.markup import blocks, faint, html_table, inline, page, plain, text_table
from ..._base.phrases import counted
from ..._schema.schema import Schema
from ..._stats.statistics import Statistics
from ..charts import chart
from ..digest import Digest, digests, headline, values_summary

_MOST_FEATURES = 60
_BARS = 16


def profile_text(statistics: Statistics, schema: Schema, complete: bool) -> str:
    shown = digests(statistics, schema, _MOST_FEATURES)
    rows = [
        [
            plain(digest.name, 40),
            plain(digest.type, 40),
            digest.missing and f"{digest.missing} missing",
            plain(values_summary(digest), 80),
        ]
        for digest in shown
    ]
    more = _left_out(statistics, shown)
    return "\n".join(
        [headline(statistics, complete), *text_table(rows), *([f"  {more}"] if more else [])]
    )


def profile_html(statistics: Statistics, schema: Schema, complete: bool) -> str:
    shown = digests(statistics, schema, _MOST_FEATURES)
    rows = [
        [
            f"<b>{inline(digest.name, 60)}</b>",
            inline(digest.type),
            digest.missing and inline(digest.missing),
            _distribution(digest),
            inline(values_summary(digest)),
        ]
        for digest in shown
    ]
    table = html_table(["feature", "type", "missing", "distribution", "values"], rows)
    title, _, facts = headline(statistics, complete).partition(": ")
    return page(title, facts, table if rows else "", _left_out(statistics, shown))


def _distribution(digest: Digest) -> str:
    drawn = chart(digest.key, digest.found, digest.feature_type, _BARS)
    if not drawn or len(drawn["bars"]) < 2:
        return ""
    counts = [bar["count"] for bar in drawn["bars"]]
    of = {"nbytes": " bytes", "len": " lengths"}.get(drawn["subject"].rpartition("(")[0], "")
    bars = blocks(count / max(counts) for count in counts)
    return f'<span style="color:#4a88e8;white-space:nowrap">{bars}</span>{faint(of)}'


def _left_out(statistics: Statistics, shown: list[Digest]) -> str:
    more = len(statistics.features) - len(shown)
    return f"… and {counted(more, 'more feature')}, in .features" if more else ""
