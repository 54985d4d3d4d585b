import { render as mount } from "preact";
import { checkOnAttention } from "./attention";
import { containKeys, keepFocus } from "./focus";
import { App } from "./panels/App";
import { type FirstPaint, type Model, unpack } from "./protocol";
import { Store, StoreContext } from "./state/store";
import { explainCutText } from "./tooltips";

declare const STYLES: string;

interface Context {
  model: Model;
  el: HTMLElement;
  /** Given by the loader, in place of the trait. */
  firstPaint?: FirstPaint;
}

function render({ model, el, firstPaint }: Context): () => void {
  const host = el.appendChild(document.createElement("div"));
  host.className = "tfrwidget";
  const root = host.attachShadow({ mode: "open" });
  const { body, buffers } = model.get("_first_paint");
  const store = new Store(model, firstPaint ?? unpack(body, buffers));
  containKeys(host);
  checkOnAttention(host, store);
  store.kernel.onClose(keepFocus(root));
  explainCutText(root);
  mount(
    <StoreContext.Provider value={store}>
      <style>{STYLES}</style>
      <App />
    </StoreContext.Provider>,
    root,
  );
  return () => {
    store.kernel.close();
    mount(null, root);
    host.remove();
  };
}

export default { render };
