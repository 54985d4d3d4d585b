import { cellText, grouped, seriesColour } from "../format";
import { useObjectUrl } from "../hooks";
import type { Cell, PictureCell } from "../protocol";
import { useStore } from "../state/store";
import { TokenText } from "./TokenText";

const HOLLOW = {
  absent: ["missing", "This record does not have the key."],
  kindless: ["no kind", "The key is there, but its Feature is neither ints, floats nor bytes."],
  empty: ["[ ]", "A list with no values."],
  blank: ['""', "One bytes value, of length 0."],
} as const;

export function CellContent({ cell }: { cell: Cell }) {
  const count = cell.count !== undefined && <span class="count">[{grouped(cell.count)}]</span>;
  if (cell.type === "picture") {
    return (
      <>
        <Thumbnail cell={cell} />
        {cell.count !== undefined && cell.count > 1 && (
          <span class="count">×{grouped(cell.count)}</span>
        )}
      </>
    );
  }
  if (cell.type === "spark") {
    return (
      <>
        {count}
        <Sparkline series={cell.series} />
      </>
    );
  }
  if (!("text" in cell)) {
    const [text, meaning] = HOLLOW[cell.type];
    return (
      <span class={`hollow ${cell.type}`} title={meaning}>
        {text}
      </span>
    );
  }
  const text = cellText(cell);
  return (
    <>
      {count}
      <span class={`value is-${cell.type}`} title={text === cell.text ? undefined : cell.text}>
        {cell.tokens?.flatMap((tokens, at) => [
          at > 0 && <i class="document-break">¶</i>,
          <TokenText key={`${at}`} tokens={tokens} />,
        ]) ?? text}
      </span>
      {cell.note && <span class="count">{cell.note}</span>}
    </>
  );
}

function Sparkline({ series }: { series: number[][] }) {
  const points = (heights: number[]) =>
    heights
      .map((height, at) => `${(100 * at) / Math.max(1, heights.length - 1)},${100 - height}`)
      .join(" ");
  return (
    <svg
      class="spark"
      viewBox="0 -4 100 108"
      preserveAspectRatio="none"
      role="img"
      aria-label="sparkline"
    >
      {series.map((heights, index) => (
        <polyline key={seriesColour(index)} points={points(heights)} stroke={seriesColour(index)} />
      ))}
    </svg>
  );
}

export function Thumbnail({ cell, hasNames }: { cell: PictureCell; hasNames?: boolean }) {
  const off = useStore().columns.overlaysOff.value;
  const [image, masks] = [useObjectUrl(cell.image), useObjectUrl(cell.masks)];
  const share = (fraction: number) => `${100 * fraction}%`;
  const boxes = off.has("boxes") ? [] : (cell.boxes ?? []);
  const keypoints = off.has("keypoints") ? [] : (cell.keypoints ?? []);
  return (
    <span class="thumbnail" style={{ "--aspect": cell.aspect }}>
      <img src={image} alt="" draggable={false} class={cell.image[0] === 0xff ? "" : "crisp"} />
      {masks && !off.has("masks") && <img class="masks" src={masks} alt="" />}
      {boxes.map(({ at: [left, top, right, bottom], name, colour }) => (
        <span
          key={`${left} ${top} ${right} ${bottom} ${name}`}
          class={`box ${Math.min(top, bottom) < 0.12 ? "at-top" : ""}`}
          title={name}
          style={{
            left: share(Math.min(left, right)),
            top: share(Math.min(top, bottom)),
            width: share(Math.abs(right - left)),
            height: share(Math.abs(bottom - top)),
            "--colour": colour,
          }}
        >
          {hasNames && name && boxes.length <= 6 && !off.has("names") && <b>{name}</b>}
        </span>
      ))}
      {keypoints.map(([x, y]) => (
        <span key={`${x} ${y}`} class="keypoint" style={{ left: share(x), top: share(y) }} />
      ))}
    </span>
  );
}
