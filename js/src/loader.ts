/** Stands in for the bundle in the state of an older view. See tfrwidget/_widget/restoring.py. */

import type bundle from ".";
import { type Model, type Outcome, type Restored, unpack } from "./protocol";

function restore(model: Model): Promise<Outcome<Restored>> {
  const rid = Math.random().toString(36).slice(2);
  return new Promise((resolve) => {
    const hear = (message: { rid?: string }, buffers?: ArrayBufferView[]) => {
      if (message.rid !== rid) return;
      model.off("msg:custom", hear);
      resolve(unpack(message, buffers ?? []));
    };
    model.on("msg:custom", hear);
    model.send({ rid, op: "restore", args: {} });
  });
}

async function render({ model, el }: { model: Model; el: HTMLElement }) {
  el.textContent = "This view needs the kernel, which has not answered.";
  const { result, error } = await restore(model);
  if (!result) throw new Error(error?.text);
  const url = URL.createObjectURL(new Blob([result.bundle], { type: "text/javascript" }));
  const loaded: typeof bundle = (await import(url)).default;
  URL.revokeObjectURL(url);
  el.textContent = "";
  return loaded.render({ model, el, firstPaint: result.firstPaint });
}

export default { render };
