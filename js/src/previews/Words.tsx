/** Previews that are read: text, and pages of numbers or bytes. */

import { useEffect } from "preact/hooks";
import { briefly } from "../format";
import { Pager } from "../parts/controls";
import { useStore } from "../state/store";
import { atStep, type PreviewProps } from "./props";

function Pages({ preview, subject, change }: PreviewProps<"text" | "numbers" | "hex">) {
  const page = subject.options.page ?? 0;
  return <Pager page={page} pages={preview.pages} onChange={(page) => change({ page })} />;
}

/** Turns to the page of the scrubber's step, whenever that moves. */
function usePageOfStep(
  { subject, change }: PreviewProps<"text" | "numbers" | "hex">,
  step: number,
  page: number,
) {
  useEffect(() => {
    if (step >= 0 && page !== (subject.options.page ?? 0)) change({ page });
  }, [step]);
}

/** Marks the line of the scrubber's step, and scrolls to it. */
const marked = (isPresent: boolean) => (isPresent ? { class: "present", ref: keepInView } : {});

export function Text(props: PreviewProps<"text">) {
  const { preview, steps } = props;
  const present = steps > 1 ? atStep(useStore().panels.step.value, steps, preview.count) : -1;
  const { pageStarts } = preview;
  const page = pageStarts.includes(present)
    ? pageStarts.indexOf(present)
    : pageStarts.filter((start) => start < present).length - 1;
  usePageOfStep(props, present, Math.max(0, page));
  return (
    <>
      <div class="stage prose" key={props.subject.options.page} tabIndex={-1}>
        {preview.items.map(([index, text], at) => (
          <p key={`${index} ${at}`} {...marked(index === present)}>
            {preview.count > 1 && <span class="index">{index}</span>}
            <span>{text}</span>
          </p>
        ))}
      </div>
      <div class="tools">
        <Pages {...props} />
      </div>
    </>
  );
}

/** Scrolls the element's own box alone; `scrollIntoView` would move the notebook too. */
export function keepInView(element: HTMLElement | null): void {
  const box = element?.closest(".stage");
  if (!element || !box) return;
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top + 24 || inner.bottom > outer.bottom)
    box.scrollTop += inner.top - outer.top - 28;
}

export function Listing(props: PreviewProps<"numbers" | "hex">) {
  const { preview, card, subject, steps } = props;
  // Choosing this view, or enlarging the card, is asking for every digit.
  const isAsked = useStore().panels.enlarged.value || subject.options.view || card.view === "hex";
  const { step } = useStore().panels;
  const { stepsAPage } = preview;
  const present = steps > 1 && stepsAPage ? atStep(step.value, steps, card.steps ?? 0) : -1;
  usePageOfStep(props, present, Math.floor(present / (stepsAPage ?? 1)));
  return (
    <>
      <div class={`stage listing is-${card.view}`}>
        {preview.lines.map(([label, text]) => (
          <p key={label} {...marked(label === `${present}`)}>
            {(preview.lines.length > 1 || preview.pages > 1) && <span class="index">{label}</span>}
            <span title={isAsked ? undefined : text}>{isAsked ? text : briefly(text)}</span>
          </p>
        ))}
      </div>
      <div class="tools">
        <Pages {...props} />
      </div>
    </>
  );
}
