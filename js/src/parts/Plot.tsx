import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { seriesColour } from "../format";
import { onKeys, useSize } from "../hooks";
import type { Line } from "../protocol";

export const Y_AXIS_WIDTH = 46;
const AXIS = {
  stroke: "#858d99",
  font: "10px system-ui, sans-serif",
  grid: { stroke: "#858d9926", width: 1 },
  ticks: { show: false },
  gap: 3,
};

interface Props {
  line: Line;
  stems?: boolean;
  /** Divides positions for the axis: a sample rate gives seconds. */
  perUnit?: number;
  /** Where to draw the present step, or the playhead. */
  marker?: number;
  isZoomed?: boolean;
  onHover?: (x: number | null) => void;
  onPick?: (x: number) => void;
  onZoom?: (span: [number, number] | null) => void;
}

function tick(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-3)) return value.toExponential(1).replace(".0e", "e");
  const [divisor, suffix] = size >= 1e6 ? [1e6, "M"] : size >= 1e4 ? [1e3, "k"] : [1, ""];
  return `${Number((value / divisor).toPrecision(6))}${suffix}`;
}

function drawMarks(plot: uPlot, marks: number[], marker: number | undefined): void {
  const { ctx, bbox } = plot;
  const column = (x: number, colour: string, height: number) => {
    const left = plot.valToPos(x, "x", true);
    ctx.fillStyle = colour;
    if (left >= bbox.left - 1 && left <= bbox.left + bbox.width + 1) {
      ctx.fillRect(left - uPlot.pxRatio, bbox.top, 2 * uPlot.pxRatio, height);
    }
  };
  ctx.save();
  for (const x of marks) column(x, "#ff2fd2", 9 * uPlot.pxRatio);
  if (marker !== undefined) column(marker, "#858d99aa", bbox.height);
  ctx.restore();
}

/** Drag to zoom, double-click to zoom out. NaN and infinity are marked along the top. */
export function Plot(props: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const { width, height } = useSize(ref);
  const { line, stems, perUnit, marker } = props;

  useLayoutEffect(() => {
    if (!ref.current || !width) return;
    const x = new Float64Array(line.x.buffer);
    const series = line.series.map((bytes) =>
      Array.from(new Float64Array(bytes.buffer), (y) => (Number.isNaN(y) ? null : y)),
    );
    const made = new uPlot(
      {
        width,
        height,
        padding: [6, 10, 0, 0],
        legend: { show: false },
        scales: { x: { time: false } },
        cursor: {
          y: false,
          points: { show: !line.isReduced },
          drag: { setScale: !latest.current.onZoom || stems },
        },
        axes: [
          {
            ...AXIS,
            size: 18,
            grid: { show: false },
            values: (_, ticks) =>
              ticks.map((at) => (perUnit ? `${tick(at / perUnit)} s` : at % 1 ? "" : tick(at))),
            incrs: [
              1e-4, 1e-3, 0.01, 0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12, 1e15,
            ]
              .flatMap((power) => [1, 2, 5].map((digit) => digit * power * (perUnit ?? 1)))
              .filter((step) => step >= 1),
          },
          { ...AXIS, size: Y_AXIS_WIDTH, space: 28, values: (_, ticks) => ticks.map(tick) },
        ],
        series: [
          {},
          ...series.map((_, index) => ({
            stroke: seriesColour(index),
            fill: stems ? seriesColour(index) : undefined,
            width: line.isReduced ? 1 : 1.5,
            points: {
              show: x.length <= 40 || (stems && x.length <= 400),
              size: 4,
              fill: seriesColour(index),
            },
            paths: stems ? uPlot.paths.bars?.({ size: [0.1, 1] }) : undefined,
          })),
        ],
        hooks: {
          draw: [(drawn) => drawMarks(drawn, line.marks, latest.current.marker)],
          setCursor: [
            ({ cursor, posToVal }) =>
              latest.current.onHover?.(
                (cursor.left ?? -1) < 0 ? null : Math.round(posToVal(cursor.left ?? 0, "x")),
              ),
          ],
          setSelect: [
            (drawn) => {
              const { left, width: across } = drawn.select;
              if (across > 3 && !stems)
                latest.current.onZoom?.([
                  drawn.posToVal(left, "x"),
                  drawn.posToVal(left + across, "x") + 1,
                ]);
            },
          ],
        },
      },
      [x, ...series],
      ref.current,
    );
    made.over.addEventListener("click", (event) =>
      latest.current.onPick?.(Math.round(made.posToVal(event.offsetX, "x"))),
    );
    made.over.addEventListener("dblclick", () => latest.current.onZoom?.(null));
    plot.current = made;
    return () => made.destroy();
  }, [line, width, height, stems, perUnit]);

  useEffect(() => {
    if (marker !== undefined) plot.current?.redraw(false);
  }, [marker]);

  const rescale = (factor: number, shift: number) => () => {
    const { min = 0, max = 0 } = plot.current?.scales.x ?? {};
    const [middle, half] = [(min + max) / 2 + shift * (max - min), ((max - min) * factor) / 2];
    props.onZoom?.([middle - half, middle + half + 1]);
  };
  const pan = (shift: number) => () => (props.isZoomed ? rescale(1, shift)() : false);
  const keys = {
    "+": rescale(0.5, 0),
    "=": rescale(0.5, 0),
    "-": rescale(2, 0),
    ArrowLeft: pan(-0.25),
    ArrowRight: pan(0.25),
    0: () => props.onZoom?.(null),
  };
  return (
    <div
      class="plot"
      ref={ref}
      role="application"
      aria-label="Line plot"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the plot zooms and pans by keyboard
      tabIndex={0}
      onKeyDown={onKeys(keys)}
    />
  );
}
