import type { FunctionComponent } from "preact";
import { useRef } from "preact/hooks";
import { focusHome } from "../focus";
import { isTyping, onKeys } from "../hooks";
import { outdatedUnless } from "../requests";
import type { Tab } from "../state/panels";
import { useStore } from "../state/store";
import { Banners } from "./Banners";
import { Batch } from "./Batch";
import { Code } from "./Code";
import { Compare } from "./Compare";
import { Header } from "./Header";
import { Objects } from "./Objects";
import { Problems } from "./Problems";
import { Pipeline } from "./pipeline/Pipeline";
import { Records } from "./Records";
import { Toolbar } from "./Toolbar";

const SHEETS: Partial<Record<Tab, FunctionComponent>> = {
  Pipeline,
  Objects,
  Problems,
  Compare,
  Batch,
  Code,
};

export function App() {
  const store = useStore();
  const ref = useRef<HTMLDivElement>(null);
  const focus = (selector: string) => (event: KeyboardEvent) =>
    isTyping(event) ? false : ref.current?.querySelector<HTMLElement>(selector)?.focus();
  const leave = () => {
    store.panels.back();
    focusHome(ref.current);
  };
  const { records, isExact } = store.status;
  const tab = store.panels.tab.value;
  const Body = SHEETS[tab] ?? Records;
  const isEmpty = isExact && !records && !store.panels.damage.value && !store.trace.flow.value;
  const isCurrent = tab === "Problems" || tab === "Pipeline" || !store.listing.isChanging.value;
  return (
    <section
      class="app"
      ref={ref}
      aria-label="TFRecord viewer"
      tabIndex={-1}
      style={{ [isEmpty || Body === Records ? "maxHeight" : "height"]: `${store.height.value}px` }}
      onKeyDown={onKeys({
        "/": focus(".filter input"),
        g: focus(".go-to"),
        f: focus(".tree input"),
        Escape: leave,
      })}
    >
      <Header />
      <Banners />
      {!isEmpty && <Toolbar />}
      {!isEmpty && (
        <div class={`tab-body ${outdatedUnless(isCurrent)}`}>
          <Body />
        </div>
      )}
    </section>
  );
}
