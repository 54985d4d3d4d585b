import { useScrollMemory } from "../hooks";
import { Awaiting, CopyButton, Trouble } from "../parts/controls";
import type { Framework } from "../protocol";
import { pieces } from "../python-text";
import { outdatedUnless, useReply } from "../requests";
import { useRemembered, useStore } from "../state/store";

const FRAMEWORKS: [Framework, string][] = [
  ["tensorflow", "TensorFlow"],
  ["pytorch", "PyTorch"],
  ["grain", "Grain"],
];

export function Code() {
  const { listing, status } = useStore();
  const framework = useRemembered<Framework>("framework", "tensorflow");
  const scroll = useScrollMemory<HTMLElement>("code");
  const { result, error, isCurrent, again } = useReply(
    "code",
    { framework: framework.value, query: listing.shown.value.query },
    status.overviewVersion,
  );
  return (
    <section class="sheet code" aria-label="Code" {...scroll}>
      <div class="bar">
        <span class="choice">
          {FRAMEWORKS.map(([name, label]) => (
            <button
              key={name}
              type="button"
              aria-pressed={name === framework.value}
              onClick={() => {
                framework.value = name;
              }}
            >
              {label}
            </button>
          ))}
        </span>
        <span class={`facts ${outdatedUnless(isCurrent)}`} title={result?.summary}>
          {result?.summary}
        </span>
        {result && isCurrent && <CopyButton text={() => result.text} />}
      </div>
      {error && <Trouble error={error} retry={again} />}
      {!error && !result && <Awaiting />}
      {result && (
        <pre class={outdatedUnless(isCurrent)}>
          {pieces(result.text).map(({ kind, text }) =>
            kind ? <span class={`py-${kind}`}>{text}</span> : text,
          )}
        </pre>
      )}
    </section>
  );
}
