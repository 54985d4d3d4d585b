import { useEffect, useRef, useState } from "preact/hooks";
import { type Completion, completions } from "../filter-text";
import { focusHome } from "../focus";
import { visible } from "../format";
import { onKeys } from "../hooks";
import { IconButton } from "../parts/controls";
import { useStore } from "../state/store";

export function FilterBox() {
  const store = useStore();
  const ref = useRef<HTMLInputElement>(null);
  const { listing } = store;
  const applied = listing.filter.value;
  const [text, setText] = useState(applied);
  const [offered, setOffered] = useState<Completion[]>([]);
  const [active, setActive] = useState(-1);
  useEffect(() => setText(applied), [applied]);
  const { columns } = store.overview;
  const error = text === applied ? listing.filterError.value : null;
  // Until the filter has run to its end, an unknown name may still turn up.
  const mistake = error ?? (text === applied ? listing.latest.value.state.value.hint : null);

  const offer = (found: Completion[]) => {
    setOffered(found);
    setActive(-1);
  };
  const accept = (completion: Completion | undefined) => {
    if (!completion || !ref.current) return false;
    ref.current.value = completion.text;
    ref.current.setSelectionRange(completion.caret, completion.caret);
    setText(completion.text);
    offer([]);
  };
  const apply = (filter: string) => {
    offer([]);
    setText(filter);
    listing.setFilter(filter);
  };
  const leave = () => {
    if (listing.filterError.value || listing.latest.value.state.value.hint) listing.restoreFilter();
    setText(listing.filter.value);
    focusHome(ref.current);
  };
  // Python counts code points, as spreading does.
  const piece = (start: number, end?: number) => [...text].slice(start, end).join("");
  const { span: [start, end] = [0, 0], suggestion } = mistake ?? {};
  const correct = () => {
    apply(piece(0, start) + suggestion + piece(end));
    ref.current?.focus();
  };
  const example = columns.find((column) => column.isNumber)?.quoted;

  return (
    <div class={`filter ${error ? "invalid" : ""}`}>
      <input
        ref={ref}
        role="combobox"
        aria-label="Filter"
        aria-expanded={offered.length > 0}
        aria-invalid={!!error}
        placeholder={example ? `filter, such as ${example} > 0` : "filter"}
        spellcheck={false}
        value={text}
        onInput={({ currentTarget: { value, selectionStart } }) => {
          setText(value);
          offer(completions(value, selectionStart ?? 0, columns));
          if (!value) apply("");
        }}
        onBlur={() => offer([])}
        onKeyDown={onKeys({
          Enter: () => (active >= 0 ? accept(offered[active]) : apply(ref.current?.value ?? text)),
          Tab: () => accept(offered[Math.max(0, active)]),
          ArrowDown: () => setActive(Math.min(offered.length - 1, active + 1)),
          ArrowUp: () => setActive(Math.max(-1, active - 1)),
          Escape: () => (offered.length ? offer([]) : leave()),
        })}
      />
      {text && <IconButton icon="close" label="Clear the filter" onClick={() => apply("")} />}
      {offered.length > 0 && (
        <div class="popup" role="listbox">
          {offered.map((completion, at) => (
            <div
              key={completion.text}
              role="option"
              aria-selected={at === active}
              onPointerDown={(event) => {
                event.preventDefault();
                accept(completion);
              }}
            >
              <span>{visible(completion.label)}</span> <span class="type">{completion.detail}</span>
            </div>
          ))}
        </div>
      )}
      {!offered.length && mistake && (
        <div class="popup mistake" role="alert">
          <code>
            {piece(0, start)}
            <mark>{piece(start, end) || " "}</mark>
            {piece(end)}
          </code>
          {mistake.text}
          <p class="muted">
            {suggestion && (
              <button type="button" class="link" onClick={correct}>
                Use {visible(suggestion)}
              </button>
            )}{" "}
            Esc goes back to the rows listed.
          </p>
        </div>
      )}
    </div>
  );
}
