import { useEffect, useState } from "preact/hooks";
import { Canvas, type Frame } from "../parts/Canvas";
import { OverlaySwitches } from "../parts/controls";
import { type Box, type Bytes, type Overlays, type RasterPreview, sameAddress } from "../protocol";
import { useStore } from "../state/store";
import { atStep, type PreviewProps, useDetail, useProbe } from "./props";

interface Decoded {
  preview: RasterPreview;
  image: ImageBitmap;
  masks?: ImageBitmap;
}

/** A preview together with its bitmaps, so that boxes never show on another record's picture. */
function useDecoded(preview: RasterPreview | undefined): Decoded | null {
  const [decoded, setDecoded] = useState<Decoded | null>(null);
  useEffect(() => {
    if (!preview) return setDecoded(null);
    let isWanted = true;
    const bitmap = (bytes: Bytes) => createImageBitmap(new Blob([bytes]));
    void Promise.all([bitmap(preview.image), preview.masks && bitmap(preview.masks)]).then(
      ([image, masks]) => isWanted && setDecoded({ preview, image, masks }),
    );
    return () => {
      isWanted = false;
    };
  }, [preview]);
  return decoded;
}

function drawTile(
  context: CanvasRenderingContext2D,
  frame: Frame,
  tile: Decoded,
  hasMasks: boolean,
): void {
  const [left, top, right, bottom] = tile.preview.region;
  const [x, y] = [frame.x + left * frame.scaleX, frame.y + top * frame.scaleY];
  const [width, height] = [(right - left) * frame.scaleX, (bottom - top) * frame.scaleY];
  context.fillStyle = "#858d9930";
  context.clearRect(x, y, width, height);
  context.fillRect(x, y, width, height);
  context.imageSmoothingEnabled = tile.preview.isPicture && width < 1.5 * tile.image.width;
  context.imageSmoothingQuality = "high";
  context.drawImage(tile.image, x, y, width, height);
  if (!tile.masks || !hasMasks) return;
  context.globalAlpha = 0.45;
  context.drawImage(tile.masks, x, y, width, height);
  context.globalAlpha = 1;
}

function drawOverlays(
  context: CanvasRenderingContext2D,
  frame: Frame,
  of: RasterPreview,
  off: ReadonlySet<string>,
): void {
  const place = (x: number, y: number) =>
    [frame.x + x * of.width * frame.scaleX, frame.y + y * of.height * frame.scaleY] as const;
  const boxes = off.has("boxes") ? [] : (of.boxes ?? []);
  context.lineWidth = 1.5;
  for (const { at, colour } of boxes) {
    const [[left, top], [right, bottom]] = [place(at[0], at[1]), place(at[2], at[3])];
    context.strokeStyle = colour;
    context.strokeRect(left, top, right - left, bottom - top);
  }
  context.font = "600 10px system-ui, sans-serif";
  const taken: number[][] = [];
  for (const { at, name, colour } of off.has("names") ? [] : boxes) {
    const [left, top] = place(at[0], at[1]);
    const [y, width] = [Math.max(top, Math.min(13, top + 13)), context.measureText(name).width + 6];
    // A name that would cover another waits for a closer zoom.
    if (
      !name ||
      taken.some(
        ([x = 0, row = 0, span = 0]) =>
          Math.abs(row - y) < 13 && left < x + span && x < left + width,
      )
    )
      continue;
    taken.push([left, y, width]);
    context.fillStyle = colour;
    context.fillRect(left - 0.75, y - 13, width, 13);
    context.fillStyle = "#111";
    context.fillText(name, left + 2, y - 3);
  }
  context.fillStyle = "#ffe45e";
  context.strokeStyle = "#111";
  context.lineWidth = 1;
  for (const [x, y] of off.has("keypoints") ? [] : (of.keypoints ?? [])) {
    context.beginPath();
    context.arc(...place(x, y), 3, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
  }
}

/** Shades the picture around one box, and outlines that. */
function markBox(
  context: CanvasRenderingContext2D,
  frame: Frame,
  of: RasterPreview,
  box: Box,
): void {
  const [width, height] = [of.width * frame.scaleX, of.height * frame.scaleY];
  const [left, top, right, bottom] = box.at;
  const outline = new Path2D();
  outline.rect(
    frame.x + left * width,
    frame.y + top * height,
    (right - left) * width,
    (bottom - top) * height,
  );
  const around = new Path2D(outline);
  around.rect(frame.x, frame.y, width, height);
  context.fillStyle = "#0007";
  context.fill(around, "evenodd");
  context.strokeStyle = box.colour;
  context.lineWidth = 3;
  context.stroke(outline);
}

export const overlayNames = ({ boxes, masks, keypoints }: Overlays) =>
  [boxes && "boxes", boxes && "names", masks && "masks", keypoints && "keypoints"].filter(
    (name) => typeof name === "string",
  );

export function Raster({ preview, card, subject, steps, change }: PreviewProps<"image">) {
  const store = useStore();
  const [region, setRegion] = useState<number[] | null>(null);
  const [hovered, setHovered] = useState<number[] | null>(null);
  const base = useDecoded(preview);
  const detail = useDecoded(useDetail("image", subject, preview.isExact ? null : region));
  const probed = useProbe(subject, hovered);
  const off = store.columns.overlaysOff.value;
  const { width, height, channels, legend, stepsAcross } = preview;
  const marker = stepsAcross && steps > 1 ? atStep(store.panels.step.value, steps, width) : null;
  const { markedBox } = store.panels;
  const opened = markedBox.value;
  const isMarked =
    opened?.column === card.column &&
    sameAddress(opened.address, subject.address) &&
    opened.frame === (preview.index[0] ?? 0);
  const marked = isMarked && base?.preview === preview ? preview.boxes?.[opened.box] : undefined;

  const draw = (context: CanvasRenderingContext2D, frame: Frame) => {
    if (!base) return;
    for (const tile of [base, detail]) if (tile) drawTile(context, frame, tile, !off.has("masks"));
    drawOverlays(context, frame, base.preview, off);
    if (marked) markBox(context, frame, preview, marked);
    if (marker === null) return;
    context.strokeStyle = "#fff";
    context.lineWidth = 1.5;
    context.strokeRect(
      frame.x + marker * frame.scaleX,
      frame.y + 1,
      frame.scaleX,
      height * frame.scaleY - 2,
    );
  };
  const channelNames = channels === 3 || channels === 4 ? [..."RGBA"].slice(0, channels) : null;
  const boxName = base?.preview.boxes?.find(
    ({ at }) =>
      hovered &&
      [0, 1].every((axis) => {
        const share = (hovered[axis] ?? 0) / (axis ? height : width);
        return (at[axis] ?? 0) <= share && share <= (at[axis + 2] ?? 0);
      }),
  )?.name;

  return (
    <>
      <div class="stage">
        <Canvas
          owner={`${subject.address} ${width} ${height}`}
          width={width}
          height={height}
          stretches={!preview.isPicture}
          mostZoom={Math.max(width, height) / 6}
          label={`${card.name}, ${height} by ${width}`}
          draw={draw}
          onRegion={setRegion}
          onHover={(at) => setHovered(at ? at.map(Math.floor) : null)}
          onPick={([x]) => {
            if (marker !== null) store.panels.step.value = Math.floor((x * steps) / width);
          }}
        />
        {legend.isBlank && <div class="placeholder">No real value in this record</div>}
        {probed && <output class="probe">{boxName ? `${boxName} · ${probed}` : probed}</output>}
      </div>
      <div class="tools">
        <OverlaySwitches names={overlayNames(preview)} />
        {marked && (
          <button
            type="button"
            class="link"
            onClick={() => {
              markedBox.value = null;
            }}
          >
            unmark the box
          </button>
        )}
        {legend.ends && (
          <span class="ramp">
            {legend.ends[0]} <i style={{ background: `linear-gradient(90deg, ${legend.ramp})` }} />{" "}
            {legend.ends[1]}
          </span>
        )}
        {legend.marks.map(({ text, colour }) => (
          <span key={text} class="key">
            <i style={{ background: colour }} /> {text}
          </span>
        ))}
        {stepsAcross && <span>steps →</span>}
        {channels > 1 && (
          <select
            aria-label="Channel"
            value={preview.channel}
            onChange={(event) => change({ channel: Number(event.currentTarget.value) })}
          >
            {channelNames && <option value={-1}>{channelNames.join("")}</option>}
            {Array.from({ length: channels }, (_, at) => channelNames?.[at] ?? `channel ${at}`).map(
              (name, at) => (
                <option key={name} value={at}>
                  {name}
                </option>
              ),
            )}
          </select>
        )}
      </div>
    </>
  );
}
