/** Which record a column of tensors is of, and the controls that choose another. */

import { parseRecordNumber } from "../../format";
import { onKeys } from "../../hooks";
import { IconButton } from "../../parts/controls";
import type { Address, Fate, ShownRecord } from "../../protocol";
import { useLane } from "../../requests";
import { useStore } from "../../state/store";

const TONES: Record<Fate, string> = {
  passes: "passes",
  fails: "fails",
  wrong: "is-wrong",
  "left out": "",
  "": "",
};

export function RecordHeading(props: { record: ShownRecord; choose: (address: Address) => void }) {
  const store = useStore();
  const lane = useLane();
  const { address, label, fate, previous, next } = props.record;
  const go = ({ target }: Event) => {
    const { value } = target as HTMLInputElement;
    const number = parseRecordNumber(value);
    if (number === null) return store.notify(`"${value}" is not a record number.`);
    lane.ask("address", { number }, ({ result, error }) => {
      store.notify(error?.text ?? "");
      if (result) props.choose(result.address);
    });
  };
  const step = (to: Address | null) => () => void (to && props.choose(to));
  return (
    <div class="record-heading">
      <button
        type="button"
        class="link"
        title="Show it in the table"
        onClick={() => store.showRecord(address)}
      >
        record
      </button>
      <input
        aria-label="Record to trace"
        defaultValue={label}
        ref={(input) => {
          if (input && input.dataset.label !== label) input.value = input.dataset.label = label;
        }}
        style={{ width: `${label.length + 3}ch` }}
        onKeyDown={onKeys({ Enter: go, ArrowUp: step(previous), ArrowDown: step(next) })}
      />
      <span class={previous ? "" : "is-last"}>
        <IconButton icon="previous" label="Previous record" onClick={step(previous)} />
      </span>
      <span class={next ? "" : "is-last"}>
        <IconButton icon="next" label="Next record" onClick={step(next)} />
      </span>
      {fate && <span class={`fate ${TONES[fate]}`}>{fate}</span>}
    </div>
  );
}
