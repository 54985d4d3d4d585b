/** Correcting a guess: enter a type and watch it redraw, or pick another that fits. */

import { onKeys } from "../hooks";
import { CellContent } from "../parts/CellContent";
import { CopyButton } from "../parts/controls";
import type { Address, FeatureCard } from "../protocol";
import { outdatedUnless, useReply } from "../requests";
import { type Store, useStore } from "../state/store";

export async function choose(store: Store, column: string, text: string): Promise<boolean> {
  const { error } = await store.kernel.channel.request("choose", { column, text });
  store.notify(error?.text ?? "");
  return !error;
}

interface ReadAsProps {
  card: FeatureCard;
  trial: string | undefined;
  mismatch: string | null | undefined;
  onTrial: (text: string | undefined) => void;
}

export function ReadAs({ card, trial, mismatch, onTrial }: ReadAsProps) {
  const store = useStore();
  const commit = async (text: string) =>
    (await choose(store, card.column, text)) && onTrial(undefined);
  const reason = card.reason && `${card.isGuess ? "guessed: " : ""}${card.reason}`;
  const note = mismatch ?? (trial === undefined ? reason : "Enter applies it to the whole column");
  return (
    <div class="read-as">
      <label>
        read as
        <input
          aria-label={`Read ${card.name} as`}
          aria-invalid={!!mismatch}
          spellcheck={false}
          value={trial ?? card.readAs}
          onInput={(event) => onTrial(event.currentTarget.value)}
          onKeyDown={onKeys({
            Enter: () =>
              trial === undefined || trial === card.readAs ? onTrial(undefined) : commit(trial),
            Escape: () => trial !== undefined && onTrial(undefined),
          })}
        />
      </label>
      {card.isChosen && trial === undefined ? (
        <span class="note">
          <CopyButton
            label="Copy read_as="
            text={async () => (await store.kernel.channel.request("chosen", {})).result?.text ?? ""}
          />
          <button type="button" class="link" onClick={() => commit("")}>
            Reset
          </button>
        </span>
      ) : (
        <span
          class={`note ${mismatch ? "wrong" : ""}`}
          title={note || undefined}
          role={mismatch ? "alert" : undefined}
        >
          {note}
        </span>
      )}
    </div>
  );
}

export function Alternatives({ address, column }: { address: Address; column: string }) {
  const store = useStore();
  const { result, isCurrent } = useReply("alternatives", { address, column });
  if (!result?.alternatives.length) return null;
  return (
    <aside class={`alternatives ${outdatedUnless(isCurrent)}`}>
      also fits
      {result.alternatives.map(({ text, cell }) => (
        <button
          key={text}
          type="button"
          title={`Read as ${text}`}
          onClick={() => choose(store, column, text)}
        >
          <span>
            <CellContent cell={{ ...cell, count: undefined }} />
          </span>
          {text.replaceAll(" ", "")}
        </button>
      ))}
    </aside>
  );
}
