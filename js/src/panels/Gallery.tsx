import { useRef } from "preact/hooks";
import { visible } from "../format";
import { onKeys, range, useSize, useVirtualScroll } from "../hooks";
import { CellContent, Thumbnail } from "../parts/CellContent";
import { OverlaySwitches } from "../parts/controls";
import { MarkBox, useRowMarks } from "../parts/marks";
import { overlayNames } from "../previews/Raster";
import { sameAddress } from "../protocol";
import { useRemembered, useStore } from "../state/store";
import { ListMessage, rowKeys, useRows } from "./list";

const CAPTION_HEIGHT = 22;
const SCROLLBAR = 16;

export function Gallery() {
  const store = useStore();
  const { selection } = store;
  const { tiles, state, orderKey } = store.listing.shown.value;
  const pictures = store.overview.columns.filter((column) => column.isPicture);
  const chosen = useRemembered("feature of the gallery", "");
  const column = pictures.find(({ id }) => id === chosen.value) ?? pictures[0];
  const id = column?.id ?? "";
  const isTiny = /\[(\d+,)?[1-4]?\d,[1-4]?\d(,\d)?\]/.test(column?.type ?? "");
  const ref = useRef<HTMLDivElement>(null);
  const room = Math.max(1, useSize(ref).width - SCROLLBAR);
  const across = Math.max(1, Math.round(room / (isTiny ? 100 : 140)));
  const side = Math.floor(room / across);
  const { total } = state.value;
  const scroll = useVirtualScroll({
    name: "gallery",
    validFor: orderKey,
    count: Math.ceil(total / across),
    itemHeight: side + CAPTION_HEIGHT,
  });
  useRows(tiles, scroll, across, [id], 256);
  const indices = range(scroll.first * across, Math.min(total, scroll.stop * across));
  const switches = indices.flatMap((index) => {
    const cell = tiles.get(index)?.cells.get(id);
    return cell?.type === "picture" ? overlayNames(cell) : [];
  });
  const enlarge = () => store.panels.enlarge(id);
  const rowMarks = useRowMarks(tiles);
  const keys = {
    ...rowMarks.keys,
    ...rowKeys(selection, across, across * scroll.perPage),
    ArrowLeft: () => selection.moveBy(-1),
    ArrowRight: () => selection.moveBy(1),
    Enter: enlarge,
  };

  return (
    <div class="list" ref={ref}>
      {(pictures.length > 1 || switches.length > 0) && (
        <div class="tools gallery-tools">
          {pictures.length > 1 && (
            <select
              aria-label="Feature shown"
              value={id}
              onChange={(event) => {
                chosen.value = event.currentTarget.value;
              }}
            >
              {pictures.map((picture) => (
                <option key={picture.id} value={picture.id}>
                  {picture.name}
                </option>
              ))}
            </select>
          )}
          <OverlaySwitches names={[...new Set(switches)]} />
        </div>
      )}
      <div
        class="scroller gallery"
        ref={scroll.ref}
        role="grid"
        aria-label="Pictures"
        tabIndex={0}
        onScroll={scroll.onScroll}
        onKeyDown={onKeys(keys)}
      >
        <div class="sizer" style={{ height: `${scroll.sizerHeight}px` }}>
          <div class="viewport" role="row" style={{ height: `${scroll.height}px` }}>
            {indices.map((index) => {
              const row = tiles.get(index);
              const cell = row?.cells.get(id);
              const top = Math.floor(index / across) * (side + CAPTION_HEIGHT) - scroll.offset + 4;
              return (
                <figure
                  key={index}
                  class="tile"
                  // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: a cell of the grid
                  role="gridcell"
                  aria-selected={sameAddress(row?.address, selection.address.value)}
                  style={{
                    left: `${4 + (index % across) * side}px`,
                    top: `${top}px`,
                    "--side": `${side - 10}px`,
                  }}
                  {...rowMarks.propsOf(row, index)}
                  onDblClick={enlarge}
                >
                  <div>
                    {cell?.type === "picture" ? (
                      <Thumbnail cell={cell} hasNames />
                    ) : (
                      cell && <CellContent cell={cell} />
                    )}
                  </div>
                  {row && <MarkBox />}
                  <figcaption>
                    <span class="muted">{row?.label.replace(/^(?=[\d,]+$)/, "#")}</span>{" "}
                    <span class="name">{visible(cell?.caption ?? "")}</span>
                  </figcaption>
                </figure>
              );
            })}
          </div>
        </div>
      </div>
      <ListMessage cache={tiles} />
    </div>
  );
}
