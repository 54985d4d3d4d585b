import { visible, withoutSharedStart } from "../format";
import type { Overlaid } from "../protocol";

const percent = (share: number) => `${Number((100 * share).toPrecision(3))}%`;

/** Ranges of numbers are laid over each other; single values stand side by side. */
export function CompareChart({ chart, names }: { chart: Overlaid; names: string[] }) {
  const { labels, shares, ends, isBinned } = chart;
  const top = Math.max(...shares.flat(), 1e-9);
  const height = (share: number) => (share ? `max(1.5px, ${(100 * share) / top}%)` : "0");
  const isNamed = !isBinned && labels.length <= 4;
  const captions = isNamed ? labels : ends;
  return (
    <figure class={`overlaid ${isBinned ? "binned" : "paired"}`}>
      <div class="plot-area" role="img" aria-label={`Histograms of ${names.join(" and ")}`}>
        {labels.map((label, at) => (
          <span
            key={`${at} ${label}`}
            title={[
              visible(label),
              ...shares.map((side, which) => `${names[which]}: ${percent(side[at] ?? 0)}`),
            ].join("\n")}
          >
            <i class="side-0" style={{ height: height(shares[0][at] ?? 0) }} />
            <i class="side-1" style={{ height: height(shares[1][at] ?? 0) }} />
          </span>
        ))}
      </div>
      <figcaption class={isNamed ? "named" : ""}>
        {withoutSharedStart(captions).map((text, at) => (
          <span key={`${at} ${text}`} title={captions[at]}>
            {visible(text)}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
