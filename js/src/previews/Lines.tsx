import { useState } from "preact/hooks";
import { briefly, seriesColour } from "../format";
import { range } from "../hooks";
import { Plot } from "../parts/Plot";
import { useStore } from "../state/store";
import { atStep, type PreviewProps, useDetail, useProbe } from "./props";

export function Lines({ preview, subject, steps }: PreviewProps<"lines">) {
  const { step } = useStore().panels;
  const [span, setSpan] = useState<number[] | null>(null);
  const [hovered, setHovered] = useState<number | null>(null);
  const detail = useDetail("lines", subject, span);
  const marker = steps > 1 ? atStep(step.value, steps, preview.length) : undefined;
  const at = hovered ?? marker;
  const probed = useProbe(subject, at === undefined ? null : [at]);
  return (
    <>
      <div class="stage">
        <Plot
          line={detail ?? preview}
          stems={preview.style === "stems"}
          marker={marker}
          isZoomed={!!span}
          onHover={setHovered}
          onZoom={setSpan}
          onPick={(x) => {
            if (steps > 1) step.value = atStep(Math.max(0, x), preview.length, steps);
          }}
        />
      </div>
      <div class={`tools ${preview.series.length > 1 ? "of-series" : "single"}`}>
        {preview.series.length > 1 &&
          range(0, preview.series.length).map((index) => (
            <span key={index} class="key">
              <i style={{ background: seriesColour(index) }} /> {index}
            </span>
          ))}
        <output title={probed}>{preview.series.length > 1 ? briefly(probed) : probed}</output>
        {!(probed && preview.series.length > 1) && <span class="summary">{preview.summary}</span>}
        {span && (
          <button type="button" class="link" onClick={() => setSpan(null)}>
            reset zoom
          </button>
        )}
      </div>
    </>
  );
}
