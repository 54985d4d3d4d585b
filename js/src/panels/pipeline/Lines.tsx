/** A stage's source, with each statement's tensors beside it, and then its outputs. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { grouped, visible } from "../../format";
import { CopyButton } from "../../parts/controls";
import type {
  Address,
  FlowOutput,
  FlowStage,
  LineChange,
  NamedTensors,
  SourceRow,
  StageDetail,
} from "../../protocol";
import { pieces } from "../../python-text";
import { useStore } from "../../state/store";
import { changedCharacters } from "../../tensor-text";
import { labelOf, outputName } from "./Flow";
import { RecordHeading } from "./RecordHeading";
import { Tensor } from "./Tensor";

const TENSORS_LISTED = 3;
const LONGEST_NAME = 13;

/** Python, with the words marked that `other` does not have. */
function Python({ text, other = text }: { text: string; other?: string }) {
  const changed = changedCharacters(text, other);
  const spans: { style: string; text: string }[] = [];
  let at = 0;
  for (const piece of pieces(text)) {
    for (const character of piece.text) {
      const style = `${piece.kind && `py-${piece.kind}`} ${changed[at] ? "changed" : ""}`;
      const last = spans.at(-1);
      if (last?.style === style) last.text += character;
      else spans.push({ style, text: character });
      at += character.length;
    }
  }
  return (
    <code style={{ "--indent": `${text.length - text.trimStart().length + 4}ch` }}>
      {spans.map((span) => (
        <span class={span.style}>{span.text}</span>
      ))}
    </code>
  );
}

/** Of a long name such as `example['image']`, the key says most. */
const shortName = (name: string) =>
  visible(name.length > LONGEST_NAME ? name.replace(/^.+\[(['"].*['"])\]$/, "$1") : name);

/** `errors` says which records raise an error where they would have made the tensor. */
function Views({ views, errors }: Pick<NamedTensors, "views"> & { errors?: string[] }) {
  return (
    <>
      {views.map((view, at) => (
        <span class="view">
          {view && <Tensor view={view} other={views[1 - at]} />}
          {!view && errors?.[at] && <b class="raises">raises</b>}
        </span>
      ))}
    </>
  );
}

function Tensors({ row }: { row: SourceRow }) {
  const [isWhole, setWhole] = useState(false);
  const hidden = row.tensors.length > TENSORS_LISTED + 1 ? row.tensors.length - TENSORS_LISTED : 0;
  return (
    <div class="made">
      {(hidden && !isWhole ? row.tensors.slice(0, TENSORS_LISTED) : row.tensors).map(
        ({ name, views }) => (
          <div key={name}>
            <code class="variable" title={name}>
              <bdi>{shortName(name)}</bdi>
            </code>
            <Views views={views} errors={row.errors} />
          </div>
        ),
      )}
      {hidden > 0 && (
        <button type="button" class="link" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "fewer" : `${hidden} more`}
        </button>
      )}
    </div>
  );
}

function Correction({ change }: { change: LineChange }) {
  const lines = change.new.split("\n");
  return (
    <div class="correction" role="note" aria-label="Corrected line">
      <div class="source">
        {lines.map((text) => (
          <p>
            <span class="line-number">+</span>
            <Python text={text} other={lines.length > 1 ? text : change.old} />
          </p>
        ))}
      </div>
      <CopyButton text={() => change.new.trimStart()} />
    </div>
  );
}

function Statement({ row }: { row: SourceRow }) {
  const { lines, runs, errors, change } = row;
  const isAtFault = lines.some((line) => line.isAtFault) || errors.some(Boolean);
  const error = errors.findLast(Boolean);
  const classes = [isAtFault && "at-fault", change && "is-changed", !runs && "not-run"];
  return (
    <>
      <div class={["statement", ...classes].filter(Boolean).join(" ")}>
        <div class="source">
          {lines.map(({ number, text }) => (
            <p key={number}>
              <span class="line-number">{number}</span>
              <Python text={text} other={change?.old === text ? change.new : text} />
              {runs > 1 && number === lines[0]?.number && (
                <span class="runs" title="The tensors are those of the last time that it ran.">
                  ×{runs}
                </span>
              )}
            </p>
          ))}
        </div>
        {row.tensors.length > 0 && <Tensors row={row} />}
        {error && <p class="raised">{error}</p>}
      </div>
      {change && <Correction change={change} />}
    </>
  );
}

/** An output over all the records traced: what is declared of it, and what it really is. */
function Overall({ output, mustAgree }: { output: FlowOutput; mustAgree: boolean }) {
  const { shapes, range, declared } = output;
  const isUneven = shapes.length > 1;
  const most = Math.max(1, ...shapes.map(([, count]) => count));
  return (
    <>
      <span class="muted">
        {[declared && declared !== "[]" && `declared ${declared}`, range && `values ${range}`]
          .filter(Boolean)
          .join(" · ")}
      </span>
      {isUneven && (
        <span class={`shape-counts ${mustAgree && output.oddAxes.length ? "is-odd" : ""}`}>
          {shapes.map(([shape, count]) => (
            <span key={shape}>
              <code>{shape}</code>
              <span>
                <i style={{ width: `${Math.max(2, (90 * count) / most)}px` }} />
                {grouped(count)}
              </span>
            </span>
          ))}
        </span>
      )}
    </>
  );
}

function outputsTitle(stages: FlowStage[], open: number, giver: number): string {
  const [stage, giving] = [stages[open], stages[giver]];
  if (giving?.role === "files") return "Stored features";
  return stage && giver !== open
    ? `What goes into ${stage.role === "model" ? "the model" : labelOf(stage)}`
    : `What ${labelOf(giving)} gives`;
}

interface LinesProps {
  stages: FlowStage[];
  open: number;
  detail: StageDetail;
  /** When this changes, the line at fault is brought into view. */
  subject: string;
  choose: (address: Address) => void;
}

export function Lines({ stages, open, detail, subject, choose }: LinesProps) {
  const { trace } = useStore();
  const { records, blocks, outputs, outputStage, sourceStage, notes, glimpses } = detail;
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const list = ref.current;
    if (!list) return;
    const lines = list.querySelectorAll<HTMLElement>(".is-changed, .correction, .at-fault");
    const marked = lines.length ? lines : list.querySelectorAll<HTMLElement>(".is-odd");
    const [first, last] = [marked[0], marked[marked.length - 1]];
    const end = last ? last.offsetTop + last.offsetHeight + 24 - list.clientHeight : 0;
    list.scrollTop = Math.min(end, (first?.offsetTop ?? 0) - 60);
  }, [subject]);
  const chooseOther = (address: Address) => {
    trace.other.value = address;
  };
  const [only] = records.length === 1 ? records : [];
  const neighbour = only?.next ?? only?.previous;
  const source = stages[sourceStage ?? -1];
  const facts = [
    blocks[0]?.file,
    source && sourceStage !== open && `leads to ${labelOf(stages[open])}`,
  ];
  return (
    <div class="lines" ref={ref} style={{ "--records": Math.max(1, records.length) }}>
      <div class="lines-heading">
        <span class="subject">
          <b>{labelOf(source ?? stages[open])}</b>
          <span class="facts">{facts.filter(Boolean).join(" · ")}</span>
          {neighbour && (
            <button type="button" class="link" onClick={() => chooseOther(neighbour)}>
              Add a record
            </button>
          )}
        </span>
        {records.map((record, at) => (
          <RecordHeading record={record} choose={at < records.length - 1 ? chooseOther : choose} />
        ))}
      </div>
      {blocks.map(({ file, rows }, at) => (
        <div class="block">
          {file !== blocks[Math.max(0, at - 1)]?.file && <p class="file muted">{file}</p>}
          {rows.map((row) => (
            <Statement key={row.lines[0]?.number} row={row} />
          ))}
        </div>
      ))}
      {outputs.length > 0 && <h4>{outputsTitle(stages, open, outputStage)}</h4>}
      {outputs.map(({ name, views }) => {
        const giver = stages[outputStage];
        const overall = giver?.role !== "files" && giver?.outputs.find((o) => o.name === name);
        const title = overall ? outputName(name, glimpses[outputStage]) : visible(name);
        return (
          <div class="statement is-output" key={name}>
            <div class="overall">
              <b>{title}</b>
              {overall && <Overall output={overall} mustAgree={stages[open]?.role !== "model"} />}
            </div>
            <div class="made">
              <div>
                <code class="variable">
                  {title !== visible(name) && <bdi>{visible(name)}</bdi>}
                </code>
                <Views views={views} />
              </div>
            </div>
          </div>
        );
      })}
      {notes.map((note) => (
        <p key={note} class="lines-note muted">
          {note}
        </p>
      ))}
    </div>
  );
}
