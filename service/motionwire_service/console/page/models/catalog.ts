/** The server's models, kept current. */

import type { ModelInfo, Models } from "motionwire-client";
import { type Loaded, usePolled } from "../parts/loading";
import { get, key } from "../server";
import { isBuiltIn } from "./kinds";

/** The same object for as long as nothing changes. */
export interface Catalog extends Models {
  streams: ModelInfo[];
  clips: ModelInfo[];
  signature: string;
}

const EVERY_S = 10;
/** A list of thousands is megabytes long, so it is asked for less often. */
const MODELS_A_SECOND = 20;

/** A change of `served` has them loaded at once. */
export function useCatalog(served?: string): Loaded<Catalog> {
  const pause = (now?: Catalog) => Math.max(EVERY_S, (now?.models.length ?? 0) / MODELS_A_SECOND);
  return usePolled(load, pause, [key.get(), served]);
}

async function load(before?: Catalog): Promise<Catalog> {
  const { models, problems } = await get<Models>("/v1/models");
  const signature = JSON.stringify([models.map(({ name, version }) => [name, version]), problems]);
  if (signature === before?.signature) return before;
  // Each view begins with its first model, which should be the user's own.
  models.sort((a, b) => +isBuiltIn(a) - +isBuiltIn(b));
  const streams = models.filter(({ kind }) => kind === "stream");
  const clips = models.filter(({ kind }) => kind !== "stream");
  return { models, problems, streams, clips, signature };
}
