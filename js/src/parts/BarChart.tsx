import { useState } from "preact/hooks";
import { barsFilter, withClause } from "../filter-text";
import { grouped, visible } from "../format";
import { drag, onKeys } from "../hooks";
import type { Chart, TitledChart } from "../protocol";
import { clamp } from "../scroll";
import { useRemembered, useStore } from "../state/store";

interface Brush {
  clause: string;
  bars: [number, number];
}

/** A click or a drag over the bars writes the filter; the same again takes it back. */
export function BarChart({ chart, isLarge }: { chart: Chart; isLarge?: boolean }) {
  const store = useStore();
  const [dragged, setDragged] = useState<[number, number] | null>(null);
  const { bars, subject } = chart;
  // What this chart last wrote, so that brushing again replaces it.
  const written = useRemembered<Brush | null>(`brush on ${subject} ${bars.length}`, null);
  const brush = written.value;
  const filter = store.listing.filterError.value
    ? store.listing.shown.value.query.filter
    : store.listing.filter.value;
  const chosen = dragged ?? (brush && filter.includes(brush.clause) ? brush.bars : null);
  const tallest = Math.max(...bars.map((bar) => bar.count));

  const commit = (ends: [number, number]) => {
    const clause = barsFilter(chart, ...ends);
    written.value = { clause, bars: ends };
    setDragged(null);
    store.listing.setFilter(withClause(filter, brush?.clause, clause));
  };
  const onPointerDown = (start: PointerEvent) => {
    if (!subject || start.button) return;
    const { left, width } = (start.currentTarget as HTMLElement).getBoundingClientRect();
    const barAt = (event: PointerEvent) =>
      clamp(Math.floor(((event.clientX - left) / width) * bars.length), 0, bars.length - 1);
    setDragged([barAt(start), barAt(start)]);
    drag(
      start,
      (_x, _y, event) => setDragged([barAt(start), barAt(event)]),
      (event) => commit([barAt(start), barAt(event)]),
    );
  };
  const shift = (by: number) => (event: KeyboardEvent) => {
    const to = clamp((dragged?.[1] ?? -1) + by, 0, bars.length - 1);
    setDragged([event.shiftKey && dragged ? dragged[0] : to, to]);
  };
  const isDimmed = (at: number) =>
    !!chosen && (at < Math.min(...chosen) || at > Math.max(...chosen));

  if (chart.constant !== undefined && !isLarge) {
    const text = `${store.status.isScanned ? "always" : "so far always"} ${visible(chart.constant)}`;
    return (
      <span class="constant name" title={text}>
        {text}
      </span>
    );
  }
  return (
    <div
      class={`bars ${isLarge ? "large" : ""} ${subject ? "" : "still"}`}
      style={{ maxWidth: `${bars.length * (isLarge ? 64 : 26)}px` }}
      role="listbox"
      aria-label={subject ? `Filter by ${subject}` : "Distribution"}
      tabIndex={isLarge && subject ? 0 : -1}
      onPointerDown={onPointerDown}
      onKeyDown={onKeys({
        ArrowLeft: shift(-1),
        ArrowRight: shift(1),
        Enter: () => subject && dragged && commit(dragged),
      })}
      onBlur={() => setDragged(null)}
    >
      {bars.map((bar, at) => (
        <span
          key={bar.equals ?? bar.from}
          role="option"
          aria-selected={!!chosen && !isDimmed(at)}
          class={isDimmed(at) ? "dimmed" : ""}
          title={`${subject}\n${visible(bar.label)}: ${grouped(bar.count)}`.trim()}
        >
          <i style={{ height: bar.count ? `max(1.5px, ${(100 * bar.count) / tallest}%)` : "0" }} />
        </span>
      ))}
    </div>
  );
}

/** A large chart with its title, the values at its ends, and a note. */
export function Distribution({ title, chart, note }: TitledChart) {
  const width = chart.bars.length * 64;
  return (
    <figure class="distribution" style={{ maxWidth: `${Math.max(220, width)}px` }}>
      <figcaption title={title}>{visible(title)}</figcaption>
      <BarChart chart={chart} isLarge />
      <div class="ends" style={{ maxWidth: `${Math.max(width, 96)}px` }}>
        <span>{visible(chart.ends[0])}</span>
        <span>{chart.ends[0] !== chart.ends[1] && visible(chart.ends[1])}</span>
      </div>
      {note && <p class="footnote">{note}</p>}
    </figure>
  );
}
