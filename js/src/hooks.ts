import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { isForNotebook } from "./focus";
import type { Bytes } from "./protocol";
import { clamp, extentOf, fromNative, revealing, toNative } from "./scroll";
import { useRemembered } from "./state/store";

/** Like `useState`, for state that belongs to one thing, such as a record, and ends with it. */
export function useStateFor<T>(owner: string, initial: T): [T, (value: T) => void] {
  const [state, setState] = useState({ owner, value: initial });
  if (state.owner !== owner) setState({ owner, value: initial });
  return [state.owner === owner ? state.value : initial, (value) => setState({ owner, value })];
}

export function useSize(ref: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = () => {
      const [width, height] = [element.clientWidth, element.clientHeight];
      // A notebook hides cells that are out of view; that is no reason to lay out again.
      if (width)
        setSize((old) => (old.width === width && old.height === height ? old : { width, height }));
    };
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

export function useObjectUrl(bytes: Bytes | undefined): string | undefined {
  const url = useMemo(() => bytes && URL.createObjectURL(new Blob([bytes])), [bytes]);
  useEffect(() => () => void (url && setTimeout(() => URL.revokeObjectURL(url), 5000)), [url]);
  return url;
}

/** Props that keep an element's scroll position while another tab is open. */
export function useScrollMemory<E extends HTMLElement>(name: string, isActive = true) {
  const ref = useRef<E>(null);
  const top = useRemembered(`scroll of ${name}`, 0);
  const isRestored = useRef(false);
  // The content may come later than the element, so this goes on until the position is reached.
  useLayoutEffect(() => {
    if (!isActive) isRestored.current = false;
    if (!isActive || !ref.current || isRestored.current) return;
    ref.current.scrollTop = top.peek();
    isRestored.current = ref.current.scrollTop >= top.peek() - 1;
  });
  const onScroll = () => {
    if (!isActive || !ref.current) return;
    const { scrollTop, scrollHeight, clientHeight } = ref.current;
    if (scrollTop < scrollHeight - clientHeight - 1) isRestored.current = true;
    if (isRestored.current) top.value = scrollTop;
  };
  return { ref, onScroll };
}

interface ListShape {
  /** Names the scroll position, which is kept while another tab is open. */
  name: string;
  /** When this changes, the list is another one, and starts at its top. */
  validFor?: string;
  count: number;
  itemHeight: number;
  headerHeight?: number;
}

/** Scrolling through items of one height, below a header that stays. */
export function useVirtualScroll({
  name,
  validFor,
  count,
  itemHeight,
  headerHeight = 0,
}: ListShape) {
  const ref = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(ref);
  const view = Math.max(0, height - headerHeight);
  const extent = extentOf(count, itemHeight, view);
  const wanted = useRemembered(`scroll of ${name}`, 0, validFor);
  const left = useRemembered(`sideways scroll of ${name}`, 0);
  const offset = clamp(wanted.value, 0, extent.travel);
  const setOffset = (to: number) => {
    wanted.value = Math.max(0, to);
  };
  const present = () => Math.min(wanted.peek(), extent.travel);
  const native = toNative(offset, extent);
  const isScaled = extent.travel > extent.nativeTravel;
  const seen = useRef(0);

  useLayoutEffect(() => {
    if (ref.current) ref.current.scrollLeft = left.peek();
  }, []);

  useLayoutEffect(() => {
    if (ref.current && Math.abs(native - seen.current) >= 1) {
      ref.current.scrollTop = native;
      seen.current = ref.current.scrollTop;
    }
  });

  useEffect(() => {
    const element = ref.current;
    if (!element || !isScaled) return;
    // One pixel of this scrollbar is many rows, so the wheel moves the list itself.
    const onWheel = (event: WheelEvent) => {
      if (event.ctrlKey || event.shiftKey) return;
      event.preventDefault();
      const unit = event.deltaMode ? itemHeight : 1;
      element.scrollLeft += event.deltaX * unit;
      setOffset(present() + event.deltaY * unit);
    };
    element.addEventListener("wheel", onWheel, { passive: false });
    return () => element.removeEventListener("wheel", onWheel);
  }, [isScaled, extent.travel, itemHeight, wanted]);

  return {
    ref,
    width,
    height,
    left: left.value,
    offset,
    sizerHeight: height + extent.nativeTravel,
    first: Math.floor(offset / itemHeight),
    stop: Math.min(count, Math.ceil((offset + view) / itemHeight)),
    perPage: Math.max(1, Math.floor(view / itemHeight)),
    setOffset,
    reveal: (index: number) =>
      setOffset(revealing(present(), index * itemHeight, itemHeight, view)),
    onScroll: (event: Event) => {
      const { scrollTop, scrollLeft } = event.currentTarget as HTMLElement;
      left.value = scrollLeft;
      if (scrollTop !== seen.current) setOffset(fromNative(scrollTop, extent));
      seen.current = scrollTop;
    },
  };
}

/** Follows a drag that starts with this event, with the distance moved so far. */
export function drag(
  start: PointerEvent,
  onMove: (dx: number, dy: number, event: PointerEvent) => void,
  onEnd?: (event: PointerEvent) => void,
): void {
  const target = start.currentTarget as HTMLElement;
  const listening = new AbortController();
  const { signal } = listening;
  const end = (event: PointerEvent) => {
    listening.abort();
    if (event.type === "pointerup") onEnd?.(event);
  };
  target.setPointerCapture(start.pointerId);
  target.addEventListener(
    "pointermove",
    (e) => onMove(e.clientX - start.clientX, e.clientY - start.clientY, e),
    { signal },
  );
  target.addEventListener("pointerup", end, { signal });
  target.addEventListener("pointercancel", end, { signal });
}

/** A keydown handler from a table of keys. A handled key does nothing else. */
export function onKeys(actions: Record<string, (event: KeyboardEvent) => unknown>) {
  return (event: KeyboardEvent) => {
    const name = `${event.ctrlKey || event.metaKey ? "Mod+" : ""}${event.key}`;
    if (event.altKey || isForNotebook(event)) return;
    if (!Object.hasOwn(actions, name) || actions[name]?.(event) === false) return;
    event.preventDefault();
    event.stopPropagation();
  };
}

/** Whether the key was pressed in a control that has its own use for letters and arrows. */
export const isTyping = ({ target }: KeyboardEvent) =>
  (target as Element).matches("input, textarea, select");

export const range = (start: number, stop: number) =>
  Array.from({ length: Math.max(0, stop - start) }, (_, index) => start + index);
