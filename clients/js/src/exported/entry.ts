/** An export's `index.mjs`: the whole client, and `load` for the model that lies beside it. */

import { loadFiles, type Model } from "./model.js";

export * from "../index.js";

/** Load this folder's model. */
export function load(): Promise<Model> {
  // In this form, bundlers find the files and copy them.
  const model = new URL("./model.bin", import.meta.url);
  return loadFiles(model, new URL("./engine.wasm", import.meta.url), {});
}
