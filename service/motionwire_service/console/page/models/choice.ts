/** Which model a view uses: the user's choice, or the one that fits their source. */

import type { ModelInfo } from "motionwire-client";
import { useState } from "preact/hooks";
import type { Columns, Fits } from "../generated";
import { post } from "../server";
import { isBuiltIn } from "./kinds";

/** Those of `models` that can take a source, the best first. The server matches the channels. */
export async function fitting(models: ModelInfo[], source: Columns): Promise<ModelInfo[]> {
  const columns = ({ channels, units, layout }: Columns) => ({ channels, units, layout });
  // Thousands of models are mostly one model, adapted to each person.
  const keys = models.map((model) => JSON.stringify(columns(model)));
  const distinct = [...new Set(keys)];
  const { ranks } = await post<Fits>("/console/api/fits", {
    source: columns(source),
    models: distinct.map((each) => JSON.parse(each)),
  });
  const rankOf = new Map(distinct.map((each, n) => [each, ranks[n]]));
  return models
    .map((model, n) => ({ model, rank: rankOf.get(keys[n]!) }))
    .filter(({ rank }) => rank !== null)
    .sort((a, b) => a.rank! - b.rank!)
    .map(({ model }) => model);
}

interface Wish {
  name?: string | null;
  /** Whether the user chose it. */
  deliberate?: boolean;
  note?: string;
}

export type ModelChoice = ReturnType<typeof useModelChoice>;

/** A model that is no longer served keeps its `name` here: another never silently takes its place. */
export function useModelChoice(
  models: ModelInfo[],
  { usual = models[0], wished }: { usual?: ModelInfo; wished?: string | null } = {},
) {
  const [wish, setWish] = useState<Wish>({ name: wished, deliberate: Boolean(wished) });
  const name = wish.name ?? usual?.name;
  const model = models.find((each) => each.name === name);

  /** Take the first of `fits`, unless the user chose another of them. */
  function settle(fits: ModelInfo[], source: string): ModelInfo | undefined {
    const stays = wish.deliberate && fits.some((each) => each.name === name);
    const best = stays ? model : (fits[0] ?? model);
    if (best?.name === name) setWish({ name, deliberate: wish.deliberate });
    else if (best) setWish({ name: best.name, note: `Chose the model that fits ${source}.` });
    return best;
  }

  async function fitTo(recording: Columns & { name: string }): Promise<ModelInfo | undefined> {
    // The built-in model takes anything, and would hide that a file lacks a channel.
    const others = models.filter((each) => each !== model && !isBuiltIn(each));
    return settle(await fitting(model ? [model, ...others] : others, recording), recording.name);
  }

  const choose = (name: string) => setWish({ name, deliberate: true });
  return { ...wish, name, model, choose, settle, fitTo };
}
