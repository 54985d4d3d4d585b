import { counted, grouped, roughly } from "../format";
import { Meter } from "../parts/controls";
import { useStore } from "../state/store";

export function Header() {
  const store = useStore();
  const { title, facts } = store.overview;
  const { records, isExact, scanned, isScanned, isResting } = store.status;
  const { isSlow, hasAnswered, loss } = store.kernel.channel;
  const isLive = !loss.value && (hasAnswered.value || !isSlow.value);
  return (
    <header class="header">
      <b title={title}>{title}</b>
      <span class="facts">{facts.join(" · ")}</span>
      {isSlow.value && (
        <span class="pill" role="status">
          {!isLive && "snapshot: "}kernel busy or not connected
        </span>
      )}
      <span class="coverage">
        {!isScanned && `scanned ${grouped(scanned)} of `}
        {isExact ? counted(records, "record") : `${roughly(records)} records`}
      </span>
      {!isScanned && <Meter share={scanned / Math.max(1, records)} />}
      {!isScanned && isLive && (
        <button
          type="button"
          class="link"
          onClick={() => store.scan.act(isResting ? "all" : "stop")}
        >
          {isResting ? "Scan all" : "Stop"}
        </button>
      )}
    </header>
  );
}
