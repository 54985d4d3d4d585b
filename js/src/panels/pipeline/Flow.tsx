/** The stages as one picture, from the files to the model. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { counted, grouped, visible } from "../../format";
import { onKeys, useSize } from "../../hooks";
import { CellContent } from "../../parts/CellContent";
import type { FlowFinding, FlowStage, StageGlimpse } from "../../protocol";
import { useStore } from "../../state/store";
import { Shape } from "./Tensor";

const OUTPUTS_LISTED = 2;
const STACKED = 4;
/** What the stages leave out, more and more, until they fit side by side. */
const OMISSIONS = ["", "room", "room names", "room names dtypes", "room names dtypes arguments"];

interface FlowProps {
  stages: FlowStage[];
  glimpses: StageGlimpse[];
}

export const labelOf = (stage: FlowStage | undefined) =>
  stage?.arguments ? `${stage.name}(${stage.arguments})` : (stage?.name ?? "");

/** An output that has only a position goes by the feature that it is made from. */
export function outputName(name: string, glimpse: StageGlimpse | undefined): string {
  const feature = glimpse?.features.find(([output]) => output === name)?.[1];
  const isPosition = /^(\[\d+\])+$|^value$/.test(name);
  return visible(isPosition ? (feature ?? name) : name.replace(/^(\[\d+\])+\./, ""));
}

function verdictOf({ raises, card }: FlowFinding): string {
  if (!raises) return card.records ? `${grouped(card.records)} wrong` : "wrong";
  return card.records ? `${grouped(card.records)} fail${card.records > 1 ? "" : "s"}` : "fails";
}

function Contents({ stage, glimpse }: { stage: FlowStage; glimpse: StageGlimpse | undefined }) {
  const { overview } = useStore();
  const { role, outputs } = stage;
  const isOdd = (output: (typeof outputs)[number]) => Number(output.oddAxes.length > 0);
  const listed = outputs.toSorted((a, b) => isOdd(b) - isOdd(a)).slice(0, OUTPUTS_LISTED);
  const count = role === "files" ? overview.columns.length : outputs.length;
  const more = count > OUTPUTS_LISTED ? `${grouped(count - OUTPUTS_LISTED)} more` : "";
  return (
    <span class="contents">
      {glimpse?.picture && (
        <span class="glimpse">
          <CellContent cell={{ ...glimpse.picture, count: undefined }} />
        </span>
      )}
      <span class="outputs">
        {role === "files"
          ? overview.columns.slice(0, OUTPUTS_LISTED).map(({ id, name, type }) => (
              <span key={id}>
                <span class="output-name">
                  <bdi>{visible(name)}</bdi>
                </span>
                <code class={`shape ${type.includes("[") ? "has-axes" : ""}`}>
                  <span class="dtype">{type.split("[")[0]}</span>
                  {type.replace(/^[^[]*/, "")}
                </code>
              </span>
            ))
          : listed.map((output) => (
              <span key={output.name}>
                <span class="output-name">
                  <bdi>
                    {role === "model" && count < 2 ? "takes" : outputName(output.name, glimpse)}
                  </bdi>
                </span>
                <Shape type={output} oddAxes={output.oddAxes} />
              </span>
            ))}
        <span class="stage-note">{[stage.note, more].filter(Boolean).join(" · ")}</span>
      </span>
    </span>
  );
}

function StageButton({ at, stages, glimpses }: FlowProps & { at: number }) {
  const { trace } = useStore();
  const stage = stages[at] as FlowStage;
  const serious = trace.findings.value.filter(({ card }) => card.severity !== "note");
  const own = serious.find((finding) => finding.stage === at);
  const isOpen = trace.stage.value === at;
  return (
    <button
      type="button"
      class={`flow-stage is-${stage.role} ${own ? `has-${own.card.severity}` : ""}`}
      aria-label={labelOf(stage)}
      aria-pressed={isOpen}
      tabIndex={isOpen ? 0 : -1}
      onClick={() => trace.openStage(at)}
    >
      <span class="stage-title">
        <b>{visible(stage.name)}</b>
        <code>{visible(stage.arguments)}</code>
        {own && <span class={`badge ${own.card.severity}`}>{verdictOf(own)}</span>}
      </span>
      {stage.role !== "passive" && <Contents stage={stage} glimpse={glimpses[at]} />}
    </button>
  );
}

/** The records that leave a stage. Its band is as thick as their share of those that were read. */
function Band({ stages, from }: { stages: FlowStage[]; from: number }) {
  const records = stages[from]?.records ?? null;
  const most = Math.max(1, ...stages.map((stage) => stage.records ?? 0));
  return (
    <span
      class={`band ${records ? "" : "is-dry"}`}
      style={{ "--share": (records ?? 0) / most }}
      title={records === null ? undefined : `${counted(records, "record")} came through`}
    >
      <span>{records !== null && grouped(records)}</span>
      <i />
    </span>
  );
}

/** A stage, after all that feeds it. Stages that change nothing stand in one column. */
function Branch({ end, ...props }: FlowProps & { end: number }) {
  const { stages } = props;
  const column = [end];
  const inputsOf = () => stages[column[0] as number]?.inputs ?? [];
  const isPassive = (at: number | undefined) => stages[at ?? -1]?.role === "passive";
  while (isPassive(end) && isPassive(inputsOf()[0]) && column.length < STACKED)
    column.unshift(inputsOf()[0] as number);
  return (
    <>
      {inputsOf().length > 0 && (
        <div class="feeders">
          {inputsOf().map((input) => (
            <div class="branch" key={input}>
              <Branch end={input} {...props} />
              <Band stages={stages} from={input} />
            </div>
          ))}
        </div>
      )}
      <div class="stage-column">
        {column.map((at) => (
          <StageButton key={at} at={at} {...props} />
        ))}
      </div>
    </>
  );
}

export function Flow(props: FlowProps) {
  const { trace } = useStore();
  const ref = useRef<HTMLDivElement>(null);
  const { width } = useSize(ref);
  const [open, last] = [trace.stage.value, props.stages.length - 1];
  useLayoutEffect(() => {
    const flow = ref.current;
    for (const omitted of flow ? OMISSIONS : []) {
      flow?.setAttribute("data-omits", omitted);
      if (flow && flow.scrollWidth <= flow.clientWidth) break;
    }
  }, [width, props.stages, props.glimpses]);
  useLayoutEffect(() => {
    const [flow, button] = [ref.current, ref.current?.querySelector("[aria-pressed=true]")];
    if (!flow || !(button instanceof HTMLElement)) return;
    if (flow.matches(":focus-within")) button.focus({ preventScroll: true });
    // Not scrollIntoView, which would move the notebook too.
    flow.scrollLeft = button.offsetLeft - (flow.clientWidth - button.offsetWidth) / 2;
  }, [open, width]);
  const keys = {
    ArrowLeft: () => trace.openStage(Math.max(0, open - 1)),
    ArrowRight: () => trace.openStage(Math.min(last, open + 1)),
    Home: () => trace.openStage(0),
    End: () => trace.openStage(last),
  };
  return (
    <div class="flow" ref={ref} role="toolbar" aria-label="Stages" onKeyDown={onKeys(keys)}>
      <div class="branch">
        <Branch end={last} {...props} />
      </div>
    </div>
  );
}
