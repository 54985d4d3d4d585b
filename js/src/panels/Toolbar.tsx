import { focusHome } from "../focus";
import { counted, grouped, parseRecordNumber, visible } from "../format";
import { onKeys } from "../hooks";
import { IconButton, Meter } from "../parts/controls";
import { MarkedCount } from "../parts/marks";
import type { FindingCard } from "../protocol";
import { outdatedUnless } from "../requests";
import { useStore } from "../state/store";
import { FilterBox } from "./FilterBox";
import { TraceProgress } from "./pipeline/Pipeline";

export function Toolbar() {
  if (useStore().panels.tab.value === "Pipeline") {
    return (
      <div class="toolbar is-traced">
        <Tabs />
        <TraceProgress />
      </div>
    );
  }
  return (
    <div class="toolbar">
      <Tabs />
      <MarkedCount />
      <ScopePicker />
      <SortSign />
      <FilterBox />
      <ListProgress />
      <GoTo />
    </div>
  );
}

function Badge({ findings }: { findings: FindingCard[] }) {
  const serious = findings.filter(({ severity }) => severity !== "note");
  const hasError = serious.some(({ severity }) => severity === "error");
  if (!serious.length) return null;
  return <span class={`badge ${hasError ? "error" : "warning"}`}>{serious.length}</span>;
}

function Tabs() {
  const { panels, findings, trace } = useStore();
  const [tabs, open] = [panels.tabs.value, panels.tab.value];
  const moveTo = (place: number) => (event: KeyboardEvent) => {
    const at = (place + tabs.length) % tabs.length;
    panels.open(tabs[at] ?? open);
    ((event.currentTarget as HTMLElement).children[at] as HTMLElement).focus();
  };
  const keys = {
    ArrowLeft: moveTo(tabs.indexOf(open) - 1),
    ArrowRight: moveTo(tabs.indexOf(open) + 1),
    Home: moveTo(0),
    End: moveTo(-1),
  };
  return (
    <div class="tabs" role="tablist" onKeyDown={onKeys(keys)}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === open}
          tabIndex={tab === open ? 0 : -1}
          onClick={() => panels.open(tab)}
        >
          {tab}
          {tab === "Problems" && <Badge findings={findings.serious.value} />}
          {tab === "Pipeline" && <Badge findings={trace.findings.value.map(({ card }) => card)} />}
        </button>
      ))}
    </div>
  );
}

function ScopePicker() {
  const { listing, overview } = useStore();
  const finding = listing.finding.value;
  if (finding) {
    return (
      <span class="chip">
        {counted(finding.records, "record")} at fault
        <IconButton icon="close" label="Show all records" onClick={() => listing.setFinding("")} />
      </span>
    );
  }
  if (!overview.scopes.length || listing.marked.value !== undefined) return null;
  const options = (isSplit: boolean) =>
    overview.scopes
      .filter((scope) => scope.isSplit === isSplit)
      .map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ));
  return (
    <select
      class="scope"
      aria-label="File or split"
      value={listing.scope.value}
      onChange={(event) => listing.setScope(event.currentTarget.value)}
    >
      <option value="">all files</option>
      {options(true).length > 0 && <optgroup label="Splits">{options(true)}</optgroup>}
      <optgroup label="Files">{options(false)}</optgroup>
    </select>
  );
}

/** Stands in for the arrow in the sorted column's heading, where that is not shown. */
function SortSign() {
  const { listing, columns, panels, overview } = useStore();
  const [sort, tab] = [listing.sort.value, panels.tab.value];
  const column = overview.columns.find(({ id }) => id === sort?.column);
  if (!column) return null;
  const isUnseen = tab === "Table" ? columns.hidden.value.has(column.id) : tab === "Gallery";
  if (!isUnseen) return null;
  return (
    <span class="chip sorted">
      <span class="name">sorted by {visible(column.name)}</span>
      <span class="order">{sort?.descending ? "↓" : "↑"}</span>
      <IconButton icon="close" label="Stop sorting" onClick={() => listing.setSort(null)} />
    </span>
  );
}

/** The number of matches, and the control of a filter or a sort that is still running. */
function ListProgress() {
  const { listing, scan, status } = useStore();
  const { query, state } = listing.shown.value;
  const { doing, progress } = listing.latest.value.state.value;
  return (
    <>
      {query.filter.trim() && !listing.filterError.value && (
        <span class={`matches ${outdatedUnless(!listing.isChanging.value)}`}>
          {grouped(state.value.total)}
          {!state.value.isExact && "+"} match
        </span>
      )}
      {doing && <Meter share={progress} />}
      {doing && (
        <button
          type="button"
          class="link"
          onClick={() => scan.act(status.isPaused ? "resume" : "stop")}
        >
          {status.isPaused ? "Resume" : "Stop"}
        </button>
      )}
    </>
  );
}

function GoTo() {
  const store = useStore();
  const go = ({ target }: KeyboardEvent) => {
    const { value } = target as HTMLInputElement;
    const number = parseRecordNumber(value);
    store.notify(number === null ? `"${value}" is not a record number.` : "");
    if (number === null) return;
    store.panels.openRecords();
    store.selection.goTo(number);
  };
  return (
    <input
      class="go-to"
      placeholder="go to #"
      aria-label="Go to record number"
      onKeyDown={onKeys({ Enter: go, Escape: ({ target }) => focusHome(target as Node) })}
    />
  );
}
