import { useState } from "preact/hooks";
import { visible } from "../format";
import { Trouble } from "../parts/controls";
import type { Subject, TreeLevel } from "../protocol";
import { useReply } from "../requests";
import { useStore } from "../state/store";
import { atStep, type PreviewProps } from "./props";

interface LevelProps {
  subject: Subject;
  path: number[];
  start: number;
  known?: TreeLevel;
}

function Level({ subject, path, start, known }: LevelProps) {
  const [wantsMore, setWantsMore] = useState(false);
  const { result, error } = useReply(
    "card",
    known ? null : { ...subject, options: { view: "tree", axes: path, page: start } },
  );
  const level = known ?? (result?.preview as TreeLevel | undefined);
  const failure = error ?? (result?.error ? { text: result.error } : null);
  if (!level) return failure && <Trouble error={failure} />;
  const next = start + level.nodes.length;
  return (
    <>
      {level.nodes.map((node, at) => (
        <Branch key={`${start + at}`} node={node} subject={subject} path={[...path, start + at]} />
      ))}
      {level.more && wantsMore && <Level subject={subject} path={path} start={next} />}
      {level.more && !wantsMore && (
        <button type="button" class="link" onClick={() => setWantsMore(true)}>
          more…
        </button>
      )}
    </>
  );
}

function Branch({
  node,
  subject,
  path,
}: {
  node: TreeLevel["nodes"][number];
  subject: Subject;
  path: number[];
}) {
  const [isOpen, setOpen] = useState(!!node.inside);
  const line = (
    <>
      <b>{visible(node.label)}</b>{" "}
      <span class={node.opens ? "muted" : ""}>{visible(node.text)}</span>
    </>
  );
  if (!node.opens) return <p>{line}</p>;
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{line}</summary>
      {isOpen && <Level subject={subject} path={path} start={0} known={node.inside} />}
    </details>
  );
}

export function Outline({ preview, card, subject, steps }: PreviewProps<"tree">) {
  const { step } = useStore().panels;
  if (steps > 1 && (card.steps ?? 0) > 1 && preview.nodes.every((node) => node.opens)) {
    return (
      <div class="stage outline">
        <Level subject={subject} path={[atStep(step.value, steps, card.steps ?? 0)]} start={0} />
      </div>
    );
  }
  return (
    <div class="stage outline">
      <Level subject={subject} path={[]} start={0} known={preview} />
    </div>
  );
}
