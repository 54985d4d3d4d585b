import { useState } from "preact/hooks";
import { IconButton, Sentence } from "../parts/controls";
import { useStore } from "../state/store";

export function Banners() {
  const store = useStore();
  const [showsAll, setShowsAll] = useState(false);
  const { banners, hasMoreKeys } = store.overview;
  const [loss, { fileChange }] = [store.kernel.channel.loss.value, store.status];
  const [failure, notice] = [store.scan.failure.value, store.kernel.notice.value];
  return (
    <div class="banners">
      {loss && (
        <div class="banner warning" role="alert">
          <span>
            <b>{loss}</b> Run this cell again.
          </span>
        </div>
      )}
      {fileChange && !loss && (
        <div class="banner warning" role="alert">
          <span>
            <b>{fileChange}</b> What is shown is from before.
          </span>
          <button type="button" class="link" onClick={() => store.reload()}>
            Reload
          </button>
        </div>
      )}
      {banners
        .slice(0, showsAll ? undefined : 1)
        .map(({ title, detail, fix, severity, place }, at) => (
          <div key={title} class={`banner ${severity}`} role="alert">
            <span>
              <b>{title}.</b>{" "}
              <Sentence text={showsAll || !store.status.records ? `${detail} ${fix}` : detail} />
            </span>
            {place && (
              <button type="button" class="link" onClick={() => store.panels.showDamage(place)}>
                Show bytes
              </button>
            )}
            {at === 0 && store.status.records > 0 && (
              <button type="button" class="link" onClick={() => setShowsAll(!showsAll)}>
                {showsAll ? "Less" : banners.length > 1 ? `${banners.length - 1} more` : "Fix"}
              </button>
            )}
          </div>
        ))}
      {hasMoreKeys && (
        <div class="banner warning">
          There are too many distinct keys: only the first ones are listed.
        </div>
      )}
      {failure && (
        <div class="banner warning" role="alert">
          <span>
            <b>The scan has stopped.</b> <Sentence text={failure.text} />
          </span>
          <button type="button" class="link" onClick={() => store.scan.retry()}>
            Try again
          </button>
        </div>
      )}
      {notice && (
        <div class="banner warning" role="alert">
          <span>{notice}</span>
          <IconButton icon="close" label="Dismiss" onClick={() => store.notify("")} />
        </div>
      )}
    </div>
  );
}
