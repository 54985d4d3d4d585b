/** Small controls that several panels share. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Requester } from "../channel";
import { grouped } from "../format";
import type { Failure, Progress, Subject } from "../protocol";
import { toggled } from "../state/columns";
import { useStore } from "../state/store";

const MOST_COPIED = 50_000_000;

export async function writeClipboard(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A notebook served over plain HTTP has no clipboard API.
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true, capture: true });
  document.execCommand("copy");
}

export async function wholeValue(requester: Requester, subject: Subject): Promise<string> {
  let text = "";
  for (let page = 0, pages = 1; page < pages; page++) {
    const { result, error } = await requester.request("copy", {
      ...subject,
      options: { ...subject.options, page },
    });
    if (!result) throw new Error(error?.text);
    if (result.text.length * (result.pages - page) > MOST_COPIED) {
      throw new Error("This value is too large for the clipboard. Use view.record.decode(name).");
    }
    text += result.text;
    pages = result.pages;
  }
  return text;
}

export function CopyButton(props: {
  text: () => string | Promise<string>;
  label?: string;
  title?: string;
}) {
  const store = useStore();
  const [isCopied, setCopied] = useState(false);
  const copy = async () => {
    try {
      await writeClipboard(await props.text());
      setCopied(true);
      setTimeout(() => setCopied(false), 1200);
    } catch (error) {
      store.notify(`Not copied. ${(error as Error).message}`);
    }
  };
  return (
    <button type="button" class="link" title={props.title} onClick={copy}>
      {isCopied ? "Copied" : (props.label ?? "Copy")}
    </button>
  );
}

/** A sentence whose `quoted` words are set as code. Backticks inside code are a filter's, and stay. */
export function Sentence({ text }: { text: string }) {
  const parts = text.split(/(?<=^|\s)`([^`\n]+)`(?=$|[\s.,:;])/);
  return (
    <>
      {parts.map((part, at) =>
        at % 2 ? (
          <code key={at} class="quoted">
            {part}
          </code>
        ) : (
          part
        ),
      )}
    </>
  );
}

export function Meter({ share }: { share: number }) {
  return (
    <span class="meter" role="progressbar" aria-valuenow={Math.round(100 * share)}>
      <i style={{ width: `${100 * share}%` }} />
    </span>
  );
}

export function Working({
  doing,
  progress,
  children,
}: Progress & { children?: ComponentChildren }) {
  return (
    <span class="working" role="status">
      {doing} <Meter share={progress} /> {children}
    </span>
  );
}

export function Trouble({ error, retry }: { error: Failure; retry?: () => void }) {
  return (
    <div class="trouble" role="alert">
      <span>{error.text}</span>
      {retry && !error.isStale && (
        <button type="button" class="link" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** What stands in for a reply that has not come. */
export function Awaiting() {
  const { kernel, status } = useStore();
  const { loss, isSlow } = kernel.channel;
  const reason = loss.value
    ? "This needs the kernel."
    : status.fileChange
      ? "Reload to see this."
      : isSlow.value && "This needs the kernel, which has not answered.";
  return <div class="placeholder">{reason}</div>;
}

export function Slider(props: {
  label: string;
  at: number;
  count: number;
  onChange: (at: number) => void;
}) {
  return (
    <label class="slider">
      <input
        type="range"
        aria-label={props.label}
        max={props.count - 1}
        value={props.at}
        onInput={(event) => props.onChange(event.currentTarget.valueAsNumber)}
      />
      <span>
        {props.label} {grouped(props.at)} of {grouped(props.count)}
      </span>
    </label>
  );
}

export function Pager({
  page,
  pages,
  onChange,
}: {
  page: number;
  pages: number;
  onChange: (page: number) => void;
}) {
  if (pages < 2) return null;
  return (
    <span class="pager">
      page
      <input
        type="number"
        aria-label="Page"
        min={1}
        max={pages}
        value={page + 1}
        onChange={(event) =>
          onChange(
            Math.min(pages, Math.max(1, Math.floor(event.currentTarget.valueAsNumber) || 1)) - 1,
          )
        }
      />
      of {grouped(pages)}
    </span>
  );
}

export function OverlaySwitches({ names }: { names: string[] }) {
  const { overlaysOff } = useStore().columns;
  return (
    <>
      {names.map((name) => (
        <label key={name} class="switch">
          <input
            type="checkbox"
            checked={!overlaysOff.value.has(name)}
            onChange={(event) => {
              overlaysOff.value = toggled(overlaysOff.value, [name], !event.currentTarget.checked);
            }}
          />
          {name}
        </label>
      ))}
    </>
  );
}

const ICONS = {
  enlarge: "M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5 9 7M2.5 13.5 7 9",
  close: "M4 4l8 8M12 4l-8 8",
  previous: "M10 3.5 5.5 8l4.5 4.5",
  next: "M6 3.5 10.5 8 6 12.5",
  play: "M5 3.5v9l7.5-4.5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  shown:
    "M1.5 8s2.4-4.2 6.5-4.2S14.5 8 14.5 8s-2.4 4.2-6.5 4.2S1.5 8 1.5 8zM8 6.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3z",
  hidden: "M1.5 8s2.4-4.2 6.5-4.2S14.5 8 14.5 8s-2.4 4.2-6.5 4.2S1.5 8 1.5 8zM3 13.5l10-11",
};

export function IconButton(props: {
  icon: keyof typeof ICONS;
  label: string;
  onClick: () => void;
  tabIndex?: number;
}) {
  return (
    <button
      type="button"
      class={`icon is-${props.icon}`}
      title={props.label}
      aria-label={props.label}
      tabIndex={props.tabIndex}
      onClick={(event) => {
        event.stopPropagation();
        props.onClick();
      }}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[props.icon]} />
      </svg>
    </button>
  );
}
