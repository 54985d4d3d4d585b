import { useLayoutEffect, useRef } from "preact/hooks";
import { grouped, visible } from "../format";
import { drag, onKeys, range, useVirtualScroll } from "../hooks";
import { CellContent } from "../parts/CellContent";
import { wholeValue, writeClipboard } from "../parts/controls";
import { MarkBox, useRowMarks } from "../parts/marks";
import { type Address, type Column, sameAddress } from "../protocol";
import { useReply } from "../requests";
import { clamp, revealing, visibleSpans } from "../scroll";
import { useRemembered, useStore } from "../state/store";
import { ColumnHeading, useCharts } from "./ColumnHeading";
import { useColumnEdges } from "./column-widths";
import { ListMessage, rowKeys, useRows } from "./list";

export const HEADER_HEIGHT = 64;
const THUMBNAIL_SIDE = 80;

export const rowHeightOf = (columns: Column[]) =>
  columns.some((column) => column.isTall) ? 44 : 27;

/** What is wrong in the rows in view, by address and column. */
function useMarks(addresses: Address[]) {
  const { findings, kernel } = useStore();
  const [serious, answer] = [findings.serious.value, findings.answer.value];
  const isWanted = answer?.kind === "spec" || serious.some(({ records }) => records);
  const revision = [answer?.text, serious.map(({ id, records }) => `${id} ${records}`)];
  const { result } = useReply("marks", isWanted ? { addresses } : null, revision);
  const marks = (isWanted && (result ?? kernel.first.marks)?.marks) || [];
  const found = new Map(marks.map(([address, column, ...mark]) => [`${address} ${column}`, mark]));
  return (address: Address | undefined, column: string) => {
    const [severity, why] = found.get(`${address} ${column}`) ?? [];
    return { style: severity ? `marked-${severity}` : "", why };
  };
}

export function Table() {
  const store = useStore();
  const { listing, selection } = store;
  const { rows, state, orderKey } = listing.shown.value;
  const { total } = state.value;
  const [columns, chosenWidths] = [store.columns.shown.value, store.columns.widths.value];
  const rowHeight = rowHeightOf(columns);
  const scroll = useVirtualScroll({
    name: "table",
    validFor: orderKey,
    count: total,
    itemHeight: rowHeight,
    headerHeight: HEADER_HEIGHT,
  });
  const activeColumn = useRemembered("active column", 0);
  const active = Math.min(activeColumn.value, columns.length - 1);
  const setActive = (index: number) => {
    activeColumn.value = index;
  };
  const top = rows.get(scroll.first);
  const gutter =
    32 +
    7.5 *
      Math.max(
        2,
        grouped(store.status.records).length,
        top && !top.isNumbered ? top.label.length : 0,
      );
  const inView = range(scroll.first, scroll.stop).flatMap((index) => rows.get(index) ?? []);
  const edges = useColumnEdges(inView, rowHeight - 7, scroll.width - gutter);
  const [first, stop] = visibleSpans(
    edges,
    scroll.left - 150,
    scroll.left + scroll.width - gutter + 150,
  );
  const shown = columns.slice(first, stop);
  const ids = shown.map((column) => column.id);
  useRows(rows, scroll, 1, ids, THUMBNAIL_SIDE);
  useCharts(ids);
  const markOf = useMarks(inView.map((row) => row.address));

  const widthOf = (index: number) => (edges[index + 1] ?? 0) - (edges[index] ?? 0);
  const revealed = useRef({ column: 0, left: -1 });
  const showColumn = (index: number) => {
    const at = clamp(index, 0, columns.length - 1);
    setActive(at);
    const left = revealing(scroll.left, edges[at] ?? 0, widthOf(at), scroll.width - gutter);
    if (!scroll.ref.current) return;
    scroll.ref.current.scrollLeft = left;
    revealed.current = { column: at, left: scroll.ref.current.scrollLeft };
  };
  // Columns widen as their cells arrive, which must not push the one just shown out of sight.
  useLayoutEffect(() => {
    const { column, left } = revealed.current;
    if (column === active && left === scroll.ref.current?.scrollLeft) showColumn(column);
  }, [edges]);
  const { reveal } = store.columns;
  useLayoutEffect(() => {
    if (!scroll.width) return;
    const index = columns.findIndex((column) => column.id === reveal.value);
    if (index >= 0) showColumn(index);
    reveal.value = "";
  }, [reveal.value, scroll.width]);

  const resize = (column: Column | undefined, width: number) => {
    if (column)
      store.columns.widths.value = new Map(chosenWidths).set(column.id, clamp(width, 48, 1600));
  };
  const sortBy = (column: Column | undefined) => {
    const now = store.listing.sort.value;
    const isSame = now?.column === column?.id;
    listing.setSort(
      !column || (isSame && now?.descending) ? null : { column: column.id, descending: isSame },
    );
  };
  const enlarge = () => store.panels.enlarge(columns[active]?.id ?? "");
  const copy = () => {
    const [address, column] = [selection.address.value, columns[active]?.id];
    if (!address || !column) return;
    wholeValue(store.kernel.channel, { address, column, options: {} })
      .then(writeClipboard)
      .catch((error: Error) => store.notify(`Not copied. ${error.message}`));
  };
  const sideways = (by: number) => (event: KeyboardEvent) =>
    event.shiftKey ? resize(columns[active], widthOf(active) + 24 * by) : showColumn(active + by);
  const rowMarks = useRowMarks(rows);
  const keys = {
    ...rowMarks.keys,
    ...rowKeys(selection, 1, scroll.perPage),
    ArrowLeft: sideways(-1),
    ArrowRight: sideways(1),
    "Mod+ArrowLeft": () => showColumn(0),
    "Mod+ArrowRight": () => showColumn(columns.length),
    Enter: enlarge,
    s: () => sortBy(columns[active]),
    "Mod+c": copy,
  };
  const place = (index: number) => ({
    left: `${gutter + (edges[index] ?? 0)}px`,
    width: `${widthOf(index)}px`,
  });

  return (
    <div class="list">
      <div
        class="scroller table"
        ref={scroll.ref}
        role="grid"
        aria-label="Records"
        aria-rowcount={total + 1}
        aria-colcount={columns.length + 1}
        aria-activedescendant="active-cell"
        tabIndex={0}
        style={{
          "--row": `${rowHeight}px`,
          "--gutter": `${gutter}px`,
          "--header": `${HEADER_HEIGHT}px`,
        }}
        onScroll={scroll.onScroll}
        onKeyDown={onKeys(keys)}
      >
        <div
          class="sizer"
          style={{ height: `${scroll.sizerHeight}px`, width: `${gutter + (edges.at(-1) ?? 0)}px` }}
        >
          <div class="viewport" style={{ height: `${scroll.height}px` }}>
            <div class="row heading" role="row" aria-rowindex={1}>
              <div class="gutter" role="columnheader">
                #
              </div>
              {shown.map((column, offset) => (
                <ColumnHeading
                  key={column.id}
                  column={column}
                  place={place(first + offset)}
                  onSort={() => sortBy(column)}
                  onGrip={(event) =>
                    drag(event, (dx) => resize(column, widthOf(first + offset) + dx))
                  }
                />
              ))}
            </div>
            {range(scroll.first, scroll.stop).map((index) => {
              const row = rows.get(index);
              const rowMark = markOf(row?.address, "");
              const isSelected = sameAddress(row?.address, selection.address.value);
              return (
                <div
                  key={index}
                  class={`row ${row && !row.isIntact ? "damaged" : ""}`}
                  role="row"
                  aria-rowindex={index + 2}
                  aria-selected={isSelected}
                  style={{ top: `${HEADER_HEIGHT + index * rowHeight - scroll.offset}px` }}
                  {...rowMarks.propsOf(row, index)}
                >
                  <div
                    class={`gutter ${rowMark.style}`}
                    role="rowheader"
                    title={row?.isIntact === false ? "The checksum is wrong." : rowMark.why}
                  >
                    {row && <MarkBox />}
                    {row?.label}
                  </div>
                  {row?.note && <div class="cell note">{visible(row.note)}</div>}
                  {!row?.note &&
                    shown.map((column, offset) => {
                      const cell = row?.cells.get(column.id);
                      const mark = markOf(row?.address, column.id);
                      return (
                        <div
                          key={column.id}
                          id={isSelected && first + offset === active ? "active-cell" : undefined}
                          class={`cell ${mark.style}`}
                          title={mark.why}
                          role="gridcell"
                          aria-colindex={first + offset + 2}
                          style={place(first + offset)}
                          onPointerDown={() => setActive(first + offset)}
                          onDblClick={enlarge}
                        >
                          {cell ? <CellContent cell={cell} /> : <span class="skeleton" />}
                        </div>
                      );
                    })}
                </div>
              );
            })}
          </div>
        </div>
      </div>
      <ListMessage cache={rows} />
    </div>
  );
}
