/** One way to open a stream, wherever its model runs. */

import type { Model } from "./exported/model.js";
import { LocalStream } from "./exported/stream.js";
import type { Addresses } from "./servers.js";
import { Stream, type StreamOptions } from "./stream.js";

/** Open a session on a server, or on whichever answers of several that share a store. */
export function connect(addresses: Addresses, options: StreamOptions): Promise<Stream>;
/** Open a session on an exported model, which runs here. */
export function connect(model: Model, options?: Partial<StreamOptions>): Promise<LocalStream>;
export function connect(
  place: Addresses | Model,
  options: StreamOptions,
): Promise<Stream | LocalStream>;
export async function connect(place: Addresses | Model, options: Partial<StreamOptions> = {}) {
  return isModel(place)
    ? new LocalStream(place, options)
    : Stream.open(place, options as StreamOptions);
}

/** Not by its class: each export's `index.mjs` has a copy of that. */
function isModel(place: Addresses | Model): place is Model {
  return typeof (place as Model | undefined)?.session === "function";
}
