import { useEffect, useRef, useState } from "preact/hooks";
import type { Requester } from "../channel";
import { useObjectUrl, useStateFor } from "../hooks";
import { IconButton, Slider, Trouble } from "../parts/controls";
import { Plot, Y_AXIS_WIDTH } from "../parts/Plot";
import type { Bytes, Subject } from "../protocol";
import { useRequester } from "../requests";
import { useStore } from "../state/store";
import { type PreviewProps, useDetail, useProbe } from "./props";

async function fetchMedia(requester: Requester, subject: Subject): Promise<Bytes[]> {
  const parts: Bytes[] = [];
  for (let page = 0, pages = 1; page < pages; page++) {
    const { result, error } = await requester.request("media", {
      ...subject,
      options: { ...subject.options, page },
    });
    if (!result) throw new Error(error?.text);
    parts.push(result.data);
    pages = result.pages;
  }
  return parts;
}

/** A WAV file of interleaved float32 samples. */
function wav(parts: Bytes[], rate: number, channels: number): Blob {
  const size = parts.reduce((total, part) => total + part.length, 0);
  const words = (...values: number[]) => new Uint32Array(values);
  const [floatFormat, bits, frameBytes] = [3, 32, 4 * channels];
  const format = words(
    16,
    floatFormat | (channels << 16),
    rate,
    rate * frameBytes,
    frameBytes | (bits << 16),
  );
  return new Blob(["RIFF", words(36 + size), "WAVEfmt ", format, "data", words(size), ...parts], {
    type: "audio/wav",
  });
}

const identity = (subject: Subject) =>
  JSON.stringify([subject.address, subject.column, subject.options.axes, subject.trial]);

export function Sound({
  preview,
  card,
  subject,
  steps: hasClipAStep,
  change,
}: PreviewProps<"audio">) {
  const store = useStore();
  const requester = useRequester();
  const player = useRef<HTMLAudioElement>(null);
  const { rate, length } = preview;
  const clip = `${identity(subject)} ${rate}`;
  const [span, setSpan] = useStateFor<number[] | null>(clip, null);
  const [playhead, setPlayhead] = useStateFor<number | undefined>(clip, undefined);
  const [hovered, setHovered] = useState<number | null>(null);
  const [isPlaying, setPlaying] = useState(false);
  const shown = useDetail("audio", subject, span) ?? preview;
  const spectrogram = useObjectUrl(shown.spectrogram);
  const probed = useProbe(subject, hovered === null ? null : [hovered]);
  // Set by the first click, so that a second one does not load the clip again.
  const loading = useRef<Promise<void> | null>(null);

  useEffect(() => {
    const audio = player.current;
    return () => {
      loading.current = null;
      audio?.pause();
      if (audio?.src) URL.revokeObjectURL(audio.src);
    };
  }, [clip]);

  useEffect(() => {
    if (!isPlaying) return;
    const timer = setInterval(() => setPlayhead((player.current?.currentTime ?? 0) * rate), 40);
    return () => clearInterval(timer);
  }, [isPlaying, clip]);

  const load = (audio: HTMLAudioElement) => {
    const loaded: Promise<void> = fetchMedia(requester, subject).then((parts) => {
      if (loading.current === loaded)
        audio.src = URL.createObjectURL(wav(parts, rate, preview.series.length));
    });
    return loaded;
  };
  const play = async () => {
    const audio = player.current;
    if (!audio) return;
    const loaded = loading.current ?? load(audio);
    loading.current = loaded;
    try {
      await loaded;
      if (loading.current !== loaded || !audio.paused) return;
      const [first = 0, last = length] = span ?? [];
      const resumes = playhead && !audio.ended && first <= playhead && playhead < last;
      audio.currentTime = (resumes ? playhead : Math.max(0, first)) / rate;
      await audio.play();
    } catch (error) {
      // A pause that comes before the sound has started is no failure.
      if ((error as Error).name === "AbortError") return;
      loading.current = null;
      store.notify(`The sound cannot be played. ${(error as Error).message}`);
    }
  };
  const setRate = (hertz: number) => {
    const text = `${card.readAs.replace(/ ?audio(\(\d+\))?$/, "")} audio(${Math.round(hertz)})`;
    if (hertz >= 1) void store.kernel.channel.request("choose", { column: card.column, text });
  };
  const seek = (sample: number) => {
    setPlayhead(sample);
    if (player.current && isPlaying) player.current.currentTime = sample / rate;
  };

  return (
    <>
      <div class="stage sound">
        <Plot
          line={shown}
          perUnit={rate}
          marker={playhead}
          isZoomed={!!span}
          onHover={setHovered}
          onZoom={setSpan}
          onPick={seek}
        />
        <div class="spectrogram" style={{ "--axis": `${Y_AXIS_WIDTH}px` }}>
          <span>{rate / 2000} kHz</span>
          <img src={spectrogram} alt="Spectrogram" />
        </div>
      </div>
      <div class="tools single">
        <IconButton
          icon={isPlaying ? "pause" : "play"}
          label={isPlaying ? "Pause" : "Play"}
          onClick={isPlaying ? () => player.current?.pause() : play}
        />
        <span>{(length / rate).toFixed(2)} s at</span>
        {preview.isRateStored ? (
          <span>{rate} Hz</span>
        ) : (
          <label>
            <input
              type="number"
              class="rate"
              aria-label="Sample rate"
              value={rate}
              onChange={(event) => setRate(event.currentTarget.valueAsNumber)}
            />{" "}
            Hz{preview.isRateKnown ? "" : " (assumed)"}
          </label>
        )}
        {preview.clips > 1 && !hasClipAStep && (
          <Slider
            label="clip"
            at={subject.options.axes?.[0] ?? 0}
            count={preview.clips}
            onChange={(at) => change({ axes: [at] })}
          />
        )}
        <output>{probed}</output>
        {span && (
          <button type="button" class="link" onClick={() => setSpan(null)}>
            reset zoom
          </button>
        )}
        {/* biome-ignore lint/a11y/useMediaCaption: a record's sound has no captions */}
        <audio ref={player} onPlay={() => setPlaying(true)} onPause={() => setPlaying(false)} />
      </div>
    </>
  );
}

export function Video({ preview, subject, steps: hasClipAStep, change }: PreviewProps<"video">) {
  const store = useStore();
  const requester = useRequester();
  const ref = useRef<HTMLVideoElement>(null);
  const sought = useRef(-1);
  const [url, setUrl] = useState("");
  const [failure, setFailure] = useState("");
  const latest = useRef(subject);
  latest.current = subject;
  const clip = identity(subject);
  const [step, steps] = [store.panels.step.value, hasClipAStep ? 0 : store.panels.steps.value];

  useEffect(() => {
    let made = "";
    setFailure("");
    fetchMedia(requester, latest.current).then(
      (parts) => {
        if (identity(latest.current) !== clip) return;
        made = URL.createObjectURL(new Blob(parts, { type: preview.mime }));
        setUrl(made);
      },
      (error: Error) => setFailure(error.message),
    );
    return () => void setTimeout(() => URL.revokeObjectURL(made), 5000);
  }, [requester, clip, preview.mime]);

  const followStep = () => {
    const video = ref.current;
    // A new seek would call off the one under way, and fast play would then show no frame.
    if (!video || video.seeking || steps < 2 || !Number.isFinite(video.duration)) return;
    const time = ((step + 0.5) / steps) * video.duration;
    if (time === sought.current) return;
    sought.current = time;
    video.currentTime = time;
  };
  useEffect(followStep, [step, steps]);

  if (failure) return <Trouble error={{ text: failure }} />;
  return (
    <>
      <div class="stage">
        {url && (
          // biome-ignore lint/a11y/useMediaCaption: a record's video has no captions
          <video
            ref={ref}
            src={url}
            controls={steps < 2}
            onLoadedMetadata={() => {
              sought.current = -1;
              followStep();
            }}
            onSeeked={followStep}
            onError={() => setFailure("This browser cannot play the video.")}
          />
        )}
      </div>
      {preview.clips > 1 && !hasClipAStep && (
        <div class="tools">
          <Slider
            label="clip"
            at={subject.options.axes?.[0] ?? 0}
            count={preview.clips}
            onChange={(at) => change({ axes: [at] })}
          />
        </div>
      )}
    </>
  );
}
