import { useMemo } from "preact/hooks";
import { type TreeLine, treeLines } from "../feature-tree";
import { visible } from "../format";
import { onKeys, useVirtualScroll } from "../hooks";
import { textWidth } from "../measure";
import { IconButton } from "../parts/controls";
import { clamp } from "../scroll";
import { toggled } from "../state/columns";
import { useRemembered, useStore } from "../state/store";

const LINE_HEIGHT = 23;
const SEARCH_HEIGHT = 42;
const INDENT = 14;
const MARGIN = 20;
const MARKS_WIDTH = 58;
const LINES_MEASURED = 500;

/** The room that the tree needs to cut nothing. */
export function treeSize(lines: TreeLine[]) {
  const widthOf = ({ depth, label, column }: TreeLine) =>
    INDENT * depth + textWidth(label) + textWidth(column?.type ?? "", "type");
  return {
    width: MARGIN + Math.max(0, ...lines.slice(0, LINES_MEASURED).map(widthOf)) + MARKS_WIDTH,
    height: SEARCH_HEIGHT + lines.length * LINE_HEIGHT,
  };
}

export function Tree() {
  const store = useStore();
  const { columns } = store.overview;
  const state = useRemembered("tree", { search: "", closed: new Set<string>(), active: 0 });
  const { search, closed, active } = state.value;
  const update = (part: Partial<typeof state.value>) => {
    state.value = { ...state.value, ...part };
  };
  const lines = useMemo(() => treeLines(columns, search, closed), [columns, search, closed]);
  const scroll = useVirtualScroll({ name: "tree", count: lines.length, itemHeight: LINE_HEIGHT });
  const [hidden, faults] = [store.columns.hidden.value, store.findings.byColumn.value];

  const isHidden = (line: TreeLine) => line.members.every((id) => hidden.has(id));
  const toggleHidden = (line?: TreeLine) => {
    if (line) store.columns.hidden.value = toggled(hidden, line.members, !isHidden(line));
  };
  const fold = (line: TreeLine | undefined, isClosed: boolean) =>
    line && update({ closed: toggled(closed, [line.key], isClosed) });
  const activate = (line?: TreeLine) => {
    if (!line?.column) return fold(line, !closed.has(line?.key ?? ""));
    if (store.panels.examined.value === line.column.id) store.panels.back();
    else store.showStatistics(line.column.id);
  };
  const moveTo = (index: number) => {
    update({ active: clamp(index, 0, lines.length - 1) });
    scroll.reveal(clamp(index, 0, lines.length - 1));
  };

  return (
    <nav class="tree">
      <input
        placeholder="Find a feature"
        aria-label="Find a feature"
        value={search}
        onInput={(event) => {
          update({ search: event.currentTarget.value });
          moveTo(0);
        }}
        onKeyDown={onKeys({
          ArrowDown: () => scroll.ref.current?.focus(),
          Enter: () => activate(lines.find((line) => line.column)),
        })}
      />
      <div
        class="scroller"
        ref={scroll.ref}
        role="tree"
        aria-label="Features"
        aria-activedescendant={`line-${active}`}
        tabIndex={0}
        onScroll={scroll.onScroll}
        onKeyDown={onKeys({
          ArrowDown: () => moveTo(active + 1),
          ArrowUp: () => moveTo(active - 1),
          Home: () => moveTo(0),
          End: () => moveTo(lines.length),
          ArrowLeft: () => fold(lines[active], true),
          ArrowRight: () => fold(lines[active], false),
          Enter: () => activate(lines[active]),
          " ": () => toggleHidden(lines[active]),
        })}
      >
        <div style={{ height: `${lines.length * LINE_HEIGHT}px`, position: "relative" }}>
          {lines.slice(Math.max(0, scroll.first - 8), scroll.stop + 8).map((line, offset) => {
            const index = Math.max(0, scroll.first - 8) + offset;
            const { column } = line;
            const isOpen = !closed.has(line.key) || !!search.trim();
            const fault = (column || !isOpen ? line.members : [])
              .map((id) => faults.get(id))
              .find(Boolean);
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the tree takes the keys for its lines
              <div
                key={line.key}
                id={`line-${index}`}
                role="treeitem"
                aria-level={line.depth + 1}
                aria-expanded={column ? undefined : isOpen}
                aria-selected={!!column && column.id === store.panels.examined.value}
                class={`line ${index === active ? "active" : ""} ${isHidden(line) ? "off" : ""} ${line.isSection ? "section" : ""}`}
                style={{
                  top: `${index * LINE_HEIGHT}px`,
                  paddingLeft: `${MARGIN + INDENT * line.depth}px`,
                  "--indent": `${INDENT * line.depth}px`,
                }}
                title={
                  column &&
                  [column.name, column.type, column.description].filter(Boolean).join("\n")
                }
                onClick={() => {
                  update({ active: index });
                  activate(line);
                }}
              >
                {!column && <span class="caret">{isOpen ? "▾" : "▸"}</span>}
                <span class="name">
                  <bdi>{visible(line.label)}</bdi>
                </span>
                {fault && (
                  <span
                    class={`dot ${fault.severity}`}
                    role="img"
                    aria-label={fault.severity}
                    title={fault.title}
                  />
                )}
                {column && (
                  <span class="share">{store.columns.presence.value.get(column.id)?.[0]}</span>
                )}
                <span class="type">{column?.type}</span>
                <IconButton
                  icon={isHidden(line) ? "hidden" : "shown"}
                  label={`${isHidden(line) ? "Show" : "Hide"} ${line.label}`}
                  tabIndex={-1}
                  onClick={() => toggleHidden(line)}
                />
              </div>
            );
          })}
          {!lines.length && (
            <div class="placeholder">{search ? "No such feature" : "No features"}</div>
          )}
        </div>
      </div>
    </nav>
  );
}
