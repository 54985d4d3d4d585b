import {
  type FeatureCard,
  type PreviewOptions,
  type Previews,
  type Subject,
  sameAddress,
  type View,
} from "../protocol";
import { useReply } from "../requests";
import { useStore } from "../state/store";

export interface PreviewProps<V extends View> {
  preview: Previews[V];
  card: FeatureCard;
  subject: Subject;
  /** The record's number of steps, if this value runs along them; else 0. */
  steps: number;
  change: (part: PreviewOptions) => void;
}

/** The same preview for a region of the value, once it has come. */
export function useDetail<V extends View>(view: V, subject: Subject, region: number[] | null) {
  const args = region && { ...subject, options: { ...subject.options, view, region } };
  const { result, args: asked } = useReply("card", args);
  const whose = (of: Subject) =>
    JSON.stringify([of.address, of.options.axes, of.options.channel, of.trial]);
  const isOurs = region && asked && whose(asked) === whose(subject) && result?.view === view;
  return isOurs ? (result.preview as Previews[V] | undefined) : undefined;
}

/** The exact value under the pointer. */
export function useProbe(subject: Subject, at: number[] | null): string {
  const { result, args, isCurrent } = useReply("probe", at && { ...subject, at });
  // The last value may stand in for a moment, as it names its own position.
  const { isSlow, loss } = useStore().kernel.channel;
  const isRecent = sameAddress(args?.address, subject.address) && !isSlow.value && !loss.value;
  return at && (isCurrent || isRecent) ? (result?.text ?? "") : "";
}

/** The position among `count` that goes with a step. Streams of a record can differ in rate. */
export const atStep = (step: number, steps: number, count: number) =>
  Math.min(count - 1, Math.floor((step * count) / Math.max(1, steps)));
