import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { drag, onKeys, useSize, useStateFor } from "../hooks";
import { clamp } from "../scroll";

/** Screen position = origin + scale × position in the drawing. */
export interface Frame {
  x: number;
  y: number;
  scaleX: number;
  scaleY: number;
}

interface Props {
  /** Names what is drawn. The zoom starts afresh when this changes. */
  owner: string;
  /** The drawing's extent, in its own units. */
  width: number;
  height: number;
  stretches?: boolean;
  mostZoom: number;
  label: string;
  draw: (context: CanvasRenderingContext2D, frame: Frame) => void;
  onHover?: (at: [number, number] | null) => void;
  onPick?: (at: [number, number]) => void;
  /** The part in view once zooming rests, or null when all of it is. */
  onRegion?: (region: number[] | null) => void;
}

const WHOLE = { zoom: 1, x: 0.5, y: 0.5 };

/** Zooms with double-click, + and -, or the wheel once focused; pans with a drag or the arrows. */
export function Canvas({
  owner,
  width,
  height,
  stretches,
  mostZoom,
  label,
  draw,
  onHover,
  onPick,
  onRegion,
}: Props) {
  const ref = useRef<HTMLCanvasElement>(null);
  const size = useSize(ref);
  const [view, setView] = useStateFor(owner, WHOLE);
  const fit = Math.min(size.width / width, size.height / height);
  const scaleX = view.zoom * (stretches ? size.width / width : fit);
  const scaleY = view.zoom * (stretches ? size.height / height : fit);
  const origin = (centre: number, extent: number, room: number) =>
    extent <= room ? (room - extent) / 2 : clamp(room / 2 - centre * extent, room - extent, 0);
  const frame = {
    x: origin(view.x, width * scaleX, size.width),
    y: origin(view.y, height * scaleY, size.height),
    scaleX,
    scaleY,
  };
  const toDrawing = (x: number, y: number): [number, number] => [
    (x - frame.x) / scaleX,
    (y - frame.y) / scaleY,
  ];

  const move = (factor: number, dx = 0, dy = 0, [px, py] = [size.width / 2, size.height / 2]) => {
    const zoom = clamp(view.zoom * factor, 1, Math.max(1, mostZoom));
    const [x, y] = toDrawing(px - dx, py - dy);
    const grown = zoom / view.zoom;
    setView({
      zoom,
      x: (x + (size.width / 2 - px) / (scaleX * grown)) / width,
      y: (y + (size.height / 2 - py) / (scaleY * grown)) / height,
    });
  };

  useLayoutEffect(() => {
    const canvas = ref.current;
    const context = canvas?.getContext("2d");
    if (!canvas || !context || !size.width) return;
    canvas.width = size.width * devicePixelRatio;
    canvas.height = size.height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    draw(context, frame);
  });

  const region =
    view.zoom > 1 ? [...toDrawing(0, 0), ...toDrawing(size.width, size.height)].join() : "";
  useEffect(() => {
    const timer = setTimeout(() => onRegion?.(region ? region.split(",").map(Number) : null), 80);
    return () => clearTimeout(timer);
  }, [region, onRegion]);

  const pan = (dx: number, dy: number) => () => (view.zoom > 1 ? move(1, dx, dy) : false);
  const inside = ({ offsetX, offsetY }: MouseEvent) => {
    const [x, y] = toDrawing(offsetX, offsetY);
    return x >= 0 && y >= 0 && x < width && y < height ? ([x, y] as [number, number]) : null;
  };
  return (
    <div class="canvas">
      <canvas
        ref={ref}
        tabIndex={0}
        aria-label={label}
        class={view.zoom > 1 ? "zoomed" : ""}
        onWheel={(event) => {
          // Otherwise scrolling the notebook would snag on every picture.
          if (!event.ctrlKey && !event.currentTarget.matches(":focus")) return;
          event.preventDefault();
          move(Math.exp(-clamp(event.deltaY, -120, 120) / 250), 0, 0, [
            event.offsetX,
            event.offsetY,
          ]);
        }}
        onDblClick={(event) =>
          move(event.shiftKey ? 0.4 : 2.5, 0, 0, [event.offsetX, event.offsetY])
        }
        onPointerDown={(start) => {
          const at = inside(start);
          drag(
            start,
            (dx, dy) => move(1, dx, dy),
            (end) => at && Math.abs(end.clientX - start.clientX) < 3 && onPick?.(at),
          );
        }}
        onPointerMove={(event) => onHover?.(inside(event))}
        onPointerLeave={() => onHover?.(null)}
        onKeyDown={onKeys({
          "+": () => move(2),
          "=": () => move(2),
          "-": () => move(0.5),
          0: () => setView(WHOLE),
          Enter: () => onHover?.(toDrawing(size.width / 2, size.height / 2)),
          ArrowLeft: pan(40, 0),
          ArrowRight: pan(-40, 0),
          ArrowUp: pan(0, 40),
          ArrowDown: pan(0, -40),
        })}
      />
      {view.zoom > 1 && (
        <button type="button" class="unzoom" title="Show all" onClick={() => setView(WHOLE)}>
          {view.zoom.toFixed(view.zoom < 10 ? 1 : 0)}× · reset
        </button>
      )}
    </div>
  );
}
