import { useEffect, useRef, useState } from "preact/hooks";
import { visible } from "../format";
import { onKeys, range, useSize, useVirtualScroll } from "../hooks";
import { CellContent } from "../parts/CellContent";
import { Trouble } from "../parts/controls";
import { isOnMarkBox, MarkBox, markedIf } from "../parts/marks";
import type { Args, Crop, Failure } from "../protocol";
import { useLane } from "../requests";
import { spanning } from "../state/marking";
import { useRemembered, useStore } from "../state/store";

const SIDE = 96;
const CAPTION_HEIGHT = 32;
const SCROLLBAR = 20;
const KEPT_AROUND = 600;

type CropList = Omit<Args<"crops">, "start" | "count">;
type Kept = ReadonlyMap<number, { crop: Crop; revision: number }>;

/** Those of an older `revision` stay in view until their successors come. */
function useCrops(list: CropList, wanted: number[], revision: number) {
  const lane = useLane();
  const [kept, setKept] = useState<Kept>(new Map());
  const [error, setError] = useState<Failure>();
  const start = wanted.find((index) => kept.get(index)?.revision !== revision);
  const count = start === undefined ? 0 : (wanted.at(-1) ?? start) + 1 - start;
  const request = count && !error ? JSON.stringify({ ...list, start, count }) : "";
  useEffect(() => {
    if (!request) return;
    const args = JSON.parse(request) as Args<"crops">;
    lane.ask("crops", args, ({ result, error }) => {
      setError(error);
      setKept((old) => {
        const near = new Map([...old].filter(([at]) => Math.abs(at - args.start) < KEPT_AROUND));
        for (const [at, crop] of result?.crops.entries() ?? []) {
          near.set(args.start + at, { crop, revision });
        }
        return near;
      });
    });
  }, [lane, request, revision]);
  return { kept, error, retry: () => setError(undefined) };
}

export function Crops(props: { list: CropList; total: number; revision: number }) {
  const store = useStore();
  const frame = useRef<HTMLDivElement>(null);
  const room = Math.max(1, useSize(frame).width - SCROLLBAR);
  const across = Math.max(1, Math.round(room / SIDE));
  const side = Math.floor(room / across);
  const scroll = useVirtualScroll({
    name: "crops",
    validFor: JSON.stringify(props.list),
    count: Math.ceil(props.total / across),
    itemHeight: side + CAPTION_HEIGHT,
  });
  const indices = range(scroll.first * across, Math.min(props.total, scroll.stop * across));
  const { kept, error, retry } = useCrops(props.list, indices, props.revision);
  const open = ({ address, column, frame, box }: Crop) =>
    store.showRecord(address, { address, column, frame, box });
  const { marking } = store;
  const lastMarked = useRemembered<number | null>(
    "crop marked last",
    null,
    JSON.stringify(props.list),
  );
  const mark = (index: number, { shiftKey }: MouseEvent | KeyboardEvent) => {
    const span = spanning((shiftKey ? lastMarked.value : null) ?? index, index);
    const marked = !marking.has(kept.get(index)?.crop.record);
    void marking.send("markCrops", { ...props.list, ...span, marked });
    lastMarked.value = index;
  };
  return (
    <div class="crops" ref={frame}>
      {error && <Trouble error={error} retry={retry} />}
      <div class="scroller" ref={scroll.ref} onScroll={scroll.onScroll}>
        <div class="sizer" style={{ height: `${scroll.sizerHeight}px` }}>
          <div class="viewport" style={{ height: `${scroll.height}px` }}>
            {indices.map((index) => {
              const crop = kept.get(index)?.crop;
              return (
                <button
                  key={index}
                  type="button"
                  class="tile"
                  title={crop && `${crop.name}\nShow record ${crop.record}`}
                  style={{
                    left: `${5 + (index % across) * side}px`,
                    top: `${Math.floor(index / across) * (side + CAPTION_HEIGHT) - scroll.offset}px`,
                    "--side": `${side - 10}px`,
                  }}
                  {...markedIf(marking.has(crop?.record))}
                  onClick={(event) =>
                    event.shiftKey || isOnMarkBox(event) ? mark(index, event) : crop && open(crop)
                  }
                  onKeyDown={onKeys({ m: (e) => mark(index, e), M: (e) => mark(index, e) })}
                >
                  <div>{crop && <CellContent cell={crop.cell} />}</div>
                  <span>{visible(crop?.name ?? "")}</span>
                  <span class="muted">
                    {crop && [`#${crop.record}`, crop.size].filter(Boolean).join(" · ")}
                  </span>
                  {crop && <MarkBox />}
                </button>
              );
            })}
          </div>
        </div>
      </div>
    </div>
  );
}
