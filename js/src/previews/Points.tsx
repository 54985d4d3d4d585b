import { useState } from "preact/hooks";
import { grouped, seriesColour } from "../format";
import { Canvas, type Frame } from "../parts/Canvas";
import { toggled } from "../state/columns";
import { useStore } from "../state/store";
import { atStep, type PreviewProps, useDetail } from "./props";

export function Points({ preview, card, subject, steps }: PreviewProps<"points">) {
  const { step } = useStore().panels;
  const path = preview.path && steps > 1 ? new Float32Array(preview.path.buffer) : null;
  const present = path ? 2 * atStep(step.value, steps, path.length / 2) : 0;
  const [region, setRegion] = useState<number[] | null>(null);
  const [hovered, setHovered] = useState<[number, number] | null>(null);
  const [hidden, setHidden] = useState<ReadonlySet<string>>(new Set());
  const [left, bottom, right, top] = preview.bounds;
  const margin = 0.03 * (Math.max(right - left, top - bottom) || 1);
  const [width, height] = [right - left + 2 * margin, top - bottom + 2 * margin];
  const toData = (x = 0, y = 0) => [left - margin + x, top + margin - y];
  const wanted =
    region && preview.isReduced
      ? [...toData(region[0], region[3]), ...toData(region[2], region[1])]
      : null;
  const { layers } = useDetail("points", subject, wanted) ?? preview;
  // The largest of several layers is the backdrop, as a road is to its traffic.
  const colourOf = (index: number) =>
    layers.length === 1 ? seriesColour(0) : index ? seriesColour(index - 1) : "#8b95a5";

  const draw = (context: CanvasRenderingContext2D, { x, y, scaleX }: Frame) => {
    layers.forEach(({ name, count, xy }, index) => {
      if (hidden.has(name)) return;
      const points = new Float32Array(xy.buffer);
      const size = count > 10_000 ? 1 : count > 300 ? 1.8 : 3.5;
      context.fillStyle = colourOf(index);
      for (let at = 0; at < points.length; at += 2) {
        const [across, up] = [(points[at] ?? 0) + margin, (points[at + 1] ?? 0) + margin];
        context.fillRect(
          x + across * scaleX - size / 2,
          y + (height - up) * scaleX - size / 2,
          size,
          size,
        );
      }
    });
    if (!path) return;
    const [across, up] = [(path[present] ?? 0) + margin, (path[present + 1] ?? 0) + margin];
    context.strokeStyle = seriesColour(1);
    context.lineWidth = 2;
    context.beginPath();
    context.arc(x + across * scaleX, y + (height - up) * scaleX, 5, 0, 2 * Math.PI);
    context.stroke();
  };
  const position = hovered && toData(...hovered).map((value) => Number(value.toPrecision(5)));
  return (
    <>
      <div class="stage">
        <Canvas
          owner={subject.address.join()}
          width={width}
          height={height}
          mostZoom={1000}
          label={`${card.name}, as points`}
          draw={draw}
          onRegion={setRegion}
          onHover={setHovered}
        />
        {position && <output class="probe">{`x ${position[0]}, y ${position[1]}`}</output>}
      </div>
      <div class="tools">
        {layers.map(({ name, count }, index) => (
          <button
            type="button"
            key={name}
            class="key"
            title={`${grouped(count)} points`}
            aria-pressed={!hidden.has(name)}
            onClick={() => setHidden(toggled(hidden, [name], !hidden.has(name)))}
          >
            <i style={{ background: colourOf(index) }} />{" "}
            {layers.length > 1 ? name.replace(/\/xy?z?$/, "") : `${grouped(count)} points`}
          </button>
        ))}
      </div>
    </>
  );
}
