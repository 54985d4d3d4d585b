/** The Pipeline tab: the stages above, and below them the open one's fault, lines and pictures. */

import { visible } from "../../format";
import { CellContent } from "../../parts/CellContent";
import { Awaiting, Trouble } from "../../parts/controls";
import { Covered } from "../../parts/progressive";
import type { Address, Flow as FlowReply, LargePicture, StageDetail } from "../../protocol";
import { outdatedUnless, useReply } from "../../requests";
import { useStore } from "../../state/store";
import { Finding } from "../Problems";
import { choose } from "../ReadAs";
import { Flow, labelOf } from "./Flow";
import { Lines } from "./Lines";
import { Shape } from "./Tensor";

/** The finding of the open stage in full, and a line for each of the others. */
function Faults({ flow, detail }: { flow: FlowReply; detail: StageDetail | null | undefined }) {
  const { trace } = useStore();
  const followed = trace.finding.value;
  const open = followed?.stage === trace.stage.value ? followed : undefined;
  const showsError = detail?.blocks.some(({ rows }) =>
    rows.some((row) => row.errors.some(Boolean)),
  );
  if (!flow.findings.length) return null;
  return (
    <section class="faults" aria-label="Faults">
      {open && (
        <div class={`open-fault has-${open.card.severity}`}>
          <Finding finding={open.card} hasPair={false} />
          {open.error && !showsError && <p class="raised">{open.error}</p>}
        </div>
      )}
      {flow.findings
        .filter((finding) => finding !== open)
        .map((finding) => (
          <button
            key={finding.card.id}
            type="button"
            class="other-fault"
            onClick={() => trace.openFinding(finding)}
          >
            <span class={`dot ${finding.card.severity}`} />
            <span class="name">{finding.card.title}</span>
            <span class="muted">in {labelOf(flow.stages[finding.stage])}</span>
          </button>
        ))}
    </section>
  );
}

function Pictures({ pictures }: { pictures: LargePicture[] }) {
  return (
    <aside class="large-pictures" aria-label="Pictures">
      {pictures.map(({ title, view }) => (
        <figure key={title}>
          <figcaption>
            <b>{title}</b> <Shape type={view} />{" "}
            {view.range && <span class="range">{view.range}</span>}
          </figcaption>
          <div title={view.cell.caption}>
            <CellContent cell={{ ...view.cell, count: undefined }} />
          </div>
        </figure>
      ))}
    </aside>
  );
}

/** How far the trace has got. In this tab it takes the place of the filter. */
export function TraceProgress() {
  const { trace, scan } = useStore();
  const flow = trace.flow.value;
  if (!flow) return null;
  return (
    <span class="trace-progress">
      {flow.isDone && !flow.findings.length && <b class="no-fault">No fault found</b>}
      <Covered coverage={flow.coverage} />
      {flow.coverage.isWorking && (
        <button type="button" class="link" onClick={() => scan.act("stop")}>
          Stop
        </button>
      )}
    </span>
  );
}

function Footer({ flow: { unchecked, offers } }: { flow: FlowReply }) {
  const store = useStore();
  if (!unchecked.length && !offers.length) return null;
  return (
    <footer class="pipeline-footer">
      {unchecked.length > 0 && <span class="muted">Not checked: {unchecked.join("; ")}.</span>}
      {offers.map(({ column, name, readAs }) => (
        <button
          key={column}
          type="button"
          class="link offer"
          title="The files do not state this type. Your pipeline does."
          onClick={() => choose(store, column, readAs)}
        >
          Read {visible(name)} as <code>{readAs}</code>
        </button>
      ))}
    </footer>
  );
}

export function Pipeline() {
  const { trace, selection, kernel } = useStore();
  const [flow, failure, finding] = [trace.flow.value, trace.failure.value, trace.finding.value];
  const args = {
    stage: trace.stage.value,
    finding: finding?.card.id ?? "",
    record: trace.record.value ?? (finding ? null : selection.address.value),
    other: trace.other.value,
  };
  const reply = useReply("stage", flow && args, flow?.isDone);
  const detail = reply.error ? null : (reply.result ?? kernel.first.pipeline?.detail);
  const shown = reply.args ?? { stage: kernel.first.pipeline?.flow?.opensAt ?? 0, finding: "" };
  const chooseRecord = (address: Address) => {
    if (finding) trace.record.value = address;
    else selection.name(address);
  };
  const trouble = failure && <Trouble error={failure} retry={() => trace.refresh()} />;
  if (!flow) return <section class="sheet pipeline">{trouble || <Awaiting />}</section>;
  return (
    <section class="sheet pipeline" aria-label="Pipeline">
      <Flow stages={flow.stages} glimpses={detail?.glimpses ?? []} />
      {trouble}
      <Faults flow={flow} detail={detail} />
      {reply.error && <Trouble error={reply.error} retry={reply.again} />}
      {!detail && !reply.error && <Awaiting />}
      {detail && (
        <div
          class={`stage-detail shows-${detail.records.length} ${outdatedUnless(reply.isCurrent || !reply.args)}`}
        >
          <Lines
            stages={flow.stages}
            open={shown.stage}
            detail={detail}
            subject={`${shown.stage} ${shown.finding}`}
            choose={chooseRecord}
          />
          {detail.pictures.length > 0 && <Pictures pictures={detail.pictures} />}
        </div>
      )}
      <Footer flow={flow} />
    </section>
  );
}
