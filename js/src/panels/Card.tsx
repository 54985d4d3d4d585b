import type { ComponentType } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { visible } from "../format";
import { useStateFor } from "../hooks";
import { Awaiting, CopyButton, IconButton, Slider, Trouble, wholeValue } from "../parts/controls";
import { PREVIEWS } from "../previews";
import { atStep, type PreviewProps } from "../previews/props";
import {
  type Address,
  type FeatureCard,
  type PreviewOptions,
  type RasterPreview,
  type Subject,
  sameAddress,
  type VideoPreview,
  type View,
} from "../protocol";
import { outdatedUnless, useReply, useRequester } from "../requests";
import { useStore } from "../state/store";
import { Alternatives, ReadAs } from "./ReadAs";

/** These are as tall as what they hold. The others are drawn to fill their card. */
const READ_VIEWS: (View | undefined)[] = ["text", "tokens", "numbers", "hex", "tree"];

function useIsNear() {
  const ref = useRef<HTMLElement>(null);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    if (!ref.current) return;
    const observer = new IntersectionObserver(
      (entries) => setNear(!!entries.at(-1)?.isIntersecting),
      {
        root: ref.current.parentElement,
        rootMargin: "40px",
      },
    );
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, isNear] as const;
}

interface Props {
  card: FeatureCard;
  address: Address;
  /** A shorter name than the feature's. */
  heading?: string;
}

/** One feature of the record. It draws itself when it comes into view, unless it came drawn. */
export function Card({ card: given, address, heading }: Props) {
  const { columns, panels } = useStore();
  const requester = useRequester();
  const [ref, isNear] = useIsNear();
  // The preview and the channel belong to the column, and the position to one record.
  const [look, setLook] = useState<PreviewOptions>({ view: columns.views.get(given.column) });
  const [position, setPosition] = useStateFor<PreviewOptions>(`${address} ${look.view}`, {});
  const [trial, setTrial] = useState<string | undefined>();
  const shown = useRef({ card: given, address });

  const known = (shown.current.card.preview ?? {}) as Partial<RasterPreview & VideoPreview>;
  const steps =
    (given.steps ?? shown.current.card.steps) && panels.steps.value > 1 ? panels.steps.value : 0;
  const slices = known.axes?.[0] ?? known.clips ?? 0;
  const followsStep = steps > 0 && slices > 0;
  const frame = followsStep ? atStep(panels.step.value, steps, slices) : position.axes?.[0];
  const axes = frame === undefined ? undefined : [frame, ...(position.axes?.slice(1) ?? [])];
  const options = { ...look, ...position, axes };
  const isAsGiven =
    !trial &&
    !options.page &&
    (options.channel ?? -1) < 0 &&
    !axes?.some(Boolean) &&
    (!options.view || options.view === given.view);
  const needsFetch = !isAsGiven || !(given.preview || given.error);
  const wanted: Subject = { address, column: given.column, options, trial };
  const reply = useReply("card", needsFetch && isNear ? wanted : null);

  // While a type that does not fit is being typed, the last one that did stays on show.
  const mismatch =
    trial && reply.isCurrent ? (reply.error?.text ?? reply.result?.error) : undefined;
  const isUsable =
    sameAddress(reply.args?.address, address) && !(reply.args?.trial && reply.result?.error);
  if (!needsFetch) shown.current = { card: given, address };
  else if (reply.result && isUsable) shown.current = { card: reply.result, address };
  const { card } = shown.current;
  const subject = { ...wanted, address: shown.current.address };

  const view = card.view ?? card.views[0];
  const Preview = view && (PREVIEWS[view] as ComponentType<PreviewProps<View>>);
  const failure =
    (!trial && needsFetch && reply.isCurrent && reply.error) ||
    (card.error ? { text: card.error } : null);
  const change = ({ channel, ...part }: PreviewOptions) =>
    channel === undefined ? setPosition({ ...position, ...part }) : setLook({ ...look, channel });
  const sliced = (card.preview ?? {}) as Partial<RasterPreview>;
  const isEnlarged = panels.enlarged.value === given.column;
  const isPicture = view === "image" && sliced.isPicture !== false;
  const hasReadAs = card.canReadAs || (isEnlarged && !card.column.startsWith("r:"));
  const hasAlternatives =
    hasReadAs &&
    (isEnlarged ||
      !!card.error ||
      (isPicture && (card.isGuess || card.isChosen) && !sliced.legend?.isBlank));
  const isDrawn = hasAlternatives || !READ_VIEWS.includes(view);
  const aspect = isPicture ? Math.min(3, (sliced.width ?? 1) / (sliced.height ?? 1)) : undefined;

  return (
    <article
      ref={ref}
      class={`card shows-${isPicture ? "picture" : view} ${hasAlternatives ? "with-lab" : ""} ${isDrawn ? "drawn" : ""}`}
      style={{ "--aspect": aspect }}
      aria-label={card.name}
    >
      <h4>
        <b title={[card.name, card.description].filter(Boolean).join("\n")}>
          <bdi>{visible(heading ?? card.name)}</bdi>
        </b>
        <span class="type" title={card.type}>
          {card.type}
        </span>
        <span class="actions">
          {card.views.length > (card.error ? 0 : 1) && (
            <select
              aria-label={`Show ${card.name} as`}
              value={card.preview ? view : ""}
              onChange={({ currentTarget }) => {
                columns.views.set(card.column, currentTarget.value as View);
                setLook({ view: currentTarget.value as View });
              }}
            >
              {card.views.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
          <CopyButton
            title="Copy the whole value"
            text={() => wholeValue(requester, { ...subject, options: { view } })}
          />
          <IconButton
            icon={isEnlarged ? "close" : "enlarge"}
            label={isEnlarged ? "Close" : `Enlarge ${card.name}`}
            onClick={() => panels.enlarge(isEnlarged ? "" : card.column)}
          />
        </span>
      </h4>
      <div class={`body ${outdatedUnless(!needsFetch || reply.isCurrent)}`}>
        <div class="preview">
          {failure && <Trouble error={failure} />}
          {!failure && Preview && card.preview && (
            <Preview
              // A picture keeps its canvas, so that going through records does not flicker.
              key={view === "image" ? view : `${view} ${subject.address}`}
              preview={card.preview}
              card={card}
              subject={subject}
              steps={steps}
              change={change}
            />
          )}
          {!failure && !card.preview && <Awaiting />}
          {sliced.axes?.map(
            (count, axis) =>
              count > 1 &&
              !(axis === 0 && followsStep) && (
                <Slider
                  key={`axis ${axis}`}
                  label={`axis ${axis}:`}
                  at={Math.min(count - 1, position.axes?.[axis] ?? 0)}
                  count={count}
                  onChange={(at) =>
                    change({
                      page: 0,
                      axes: sliced.axes?.map((_, each) =>
                        each === axis ? at : (position.axes?.[each] ?? 0),
                      ),
                    })
                  }
                />
              ),
          )}
        </div>
        {hasAlternatives && isNear && <Alternatives address={address} column={card.column} />}
      </div>
      {hasReadAs && (
        <ReadAs
          card={trial && given.readAs ? given : card}
          trial={trial}
          mismatch={mismatch}
          onTrial={setTrial}
        />
      )}
    </article>
  );
}
