import { useMemo, useRef } from "preact/hooks";
import { treeLines } from "../feature-tree";
import { listHeight } from "../fitting";
import { drag, onKeys, useSize } from "../hooks";
import { clamp } from "../scroll";
import { useRemembered, useStore } from "../state/store";
import { Gallery } from "./Gallery";
import { Inspector } from "./Inspector";
import { useInspectorNeed } from "./inspector-height";
import { Statistics } from "./Statistics";
import { HEADER_HEIGHT, rowHeightOf, Table } from "./Table";
import { Tree, treeSize } from "./Tree";

const SCROLLBAR = 14;
const SHORTEST = 250;
const TALLEST_TREE_ABOVE = 190;
const WIDEST_TREE = 330;

/** The list above, the inspector below, and a bar to move between them. */
export function Records() {
  const store = useStore();
  const { panels } = store;
  const ref = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(ref);
  const chosen = useRemembered<number | null>("height of the list", null);
  const setChosen = (to: number) => {
    chosen.value = to;
  };
  const { records, isExact } = store.status;
  const { columns } = store.overview;
  const most = store.height.value;
  const isGallery = panels.tab.value === "Gallery";
  const share = isGallery ? 0.6 : 0.53;

  const tree = useMemo(() => treeSize(treeLines(columns, "", new Set())), [columns]);
  const treeWidth = clamp(tree.width, 150, Math.min(WIDEST_TREE, 0.4 * width));
  const rows =
    isExact && !isGallery ? HEADER_HEIGHT + SCROLLBAR + records * rowHeightOf(columns) : most;
  // Beside a few rows, a long tree runs down past the inspector.
  const isTreeTall = rows < 0.4 * most && tree.height > Math.max(rows, TALLEST_TREE_ABOVE);
  const list = isTreeTall ? rows : Math.max(rows, tree.height);
  const cards = useInspectorNeed().value.height;
  const hasCards = !(panels.examined.value || panels.damage.value || panels.showsBytes.value);
  const inspector = hasCards && cards ? cards : most;
  const whole = Math.max((chosen.value ?? list) + inspector, tree.height, SHORTEST);
  const natural = listHeight(list, inspector, height, share);
  const upper = Math.round(clamp(chosen.value ?? natural, 90, Math.max(90, height - 36)));
  return (
    <div
      class={`records ${isTreeTall ? "with-tall-tree" : ""}`}
      ref={ref}
      style={{
        height: `${panels.enlarged.value ? most : Math.min(most, whole)}px`,
        "--tree": `${treeWidth}px`,
      }}
    >
      <div class="upper" style={{ height: `${upper}px` }} inert={!!panels.enlarged.value}>
        <Tree />
        {isGallery ? <Gallery /> : <Table />}
      </div>
      <div
        class="divider"
        role="separator"
        aria-label="Height of the list"
        aria-valuenow={upper}
        tabIndex={panels.enlarged.value ? -1 : 0}
        onPointerDown={(event) => drag(event, (_, dy) => setChosen(upper + dy))}
        onKeyDown={onKeys({
          ArrowUp: () => setChosen(upper - 30),
          ArrowDown: () => setChosen(upper + 30),
        })}
      />
      {panels.examined.value ? <Statistics key={panels.examined.value} /> : <Inspector />}
    </div>
  );
}
