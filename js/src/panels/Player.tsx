/** Playing an episode: the scrubber that all its cards follow, and its cameras side by side. */

import { useEffect, useState } from "preact/hooks";
import { visible } from "../format";
import { IconButton, Slider } from "../parts/controls";
import { atStep } from "../previews/props";
import type { Card as AnyCard, FeatureCard, RecordDetail } from "../protocol";
import { useRemembered, useStore } from "../state/store";
import { Card } from "./Card";

const RATES = [1, 2, 3, 5, 10, 15, 20, 30, 50, 60];

/** Moves the step by the clock. While frames are awaited it rests, and then catches up. */
function usePlayback(isPlaying: boolean, rate: number, steps: number): void {
  const { panels, kernel } = useStore();
  const [{ step }, { channel }] = [panels, kernel];
  useEffect(() => {
    if (!isPlaying) return;
    let [last, owed] = [performance.now(), 0];
    let frame = requestAnimationFrame(function tick(now) {
      // A hidden page, or a kernel that runs a cell, is not caught up with.
      owed = Math.min(owed + (Math.max(0, now - last) * rate) / 1000, 1 + rate / 2);
      last = now;
      if (owed >= 1 && !channel.isWaitingFor("card")) {
        const from = step.peek();
        step.value = from === steps - 1 ? 0 : Math.min(steps - 1, from + Math.floor(owed));
        owed %= 1;
      }
      frame = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(frame);
  }, [isPlaying, rate, steps, step, channel]);
}

export function Scrubber({ steps, stepName }: RecordDetail) {
  const { step } = useStore().panels;
  const rate = useRemembered("steps a second", 10);
  const [isPlaying, setPlaying] = useState(false);
  usePlayback(isPlaying, rate.value, steps);
  return (
    <span class="scrubber">
      <IconButton
        icon={isPlaying ? "pause" : "play"}
        label={isPlaying ? "Pause steps" : "Play steps"}
        onClick={() => setPlaying(!isPlaying)}
      />
      <Slider
        label={stepName}
        at={step.value}
        count={steps}
        onChange={(at) => {
          step.value = at;
        }}
      />
      <select
        aria-label="Rate of play"
        title={`${stepName}s a second`}
        value={rate.value}
        onChange={({ currentTarget }) => {
          rate.value = Number(currentTarget.value);
        }}
      >
        {RATES.map((each) => (
          <option key={each} value={each}>
            {each} Hz
          </option>
        ))}
      </select>
    </span>
  );
}

/** The cards that share the strip of cameras, if there are at least so many. */
export function camerasOf(cards: AnyCard[], fewest: number): FeatureCard[] {
  const cameras = cards.flatMap((card) => (card.kind === "feature" && card.isCamera ? [card] : []));
  return cameras.length >= fewest ? cameras : [];
}

export function Cameras({ cards, record }: { cards: FeatureCard[]; record: RecordDetail }) {
  const group = cards[0]?.name.replace(/[^/]*$/, "") ?? "";
  const shared = cards.every(({ name }) => name.startsWith(group)) ? group.length : 0;
  return (
    <section class="cameras" aria-label="Cameras" style={{ "--cameras": cards.length }}>
      <div class="frames">
        {cards.map((card) => (
          <Card
            key={card.column}
            card={card}
            address={record.address}
            heading={card.name.slice(shared)}
          />
        ))}
      </div>
      <Instruction {...record} />
    </section>
  );
}

/** What the robot was told to do at this step, as a subtitle. */
function Instruction({ cards, steps }: RecordDetail) {
  const { step } = useStore().panels;
  const entries = cards.flatMap((card) => (card.kind === "values" ? card.entries : []));
  for (const { name, cell, steps: texts } of entries) {
    const own = cell?.type === "text" ? cell.text : "";
    const text = texts ? texts[atStep(step.value, steps, texts.length)] : own;
    if (/(instruction|prompt|task)$/i.test(name) && (texts?.some(Boolean) || own)) {
      return (
        <p class="instruction" title={`${name}\n${text}`}>
          {visible(text ?? "")}
        </p>
      );
    }
  }
  return null;
}
