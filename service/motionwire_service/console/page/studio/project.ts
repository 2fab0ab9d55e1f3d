/** The project as the server has it. The page holds no state of its own, so every tab agrees. */

import { useMemo, useReducer, useState } from "preact/hooks";
import { type Palette, palette } from "../draw/colours";
import { type Listed, type Named, type Recordings, type Status, STUDIO } from "../generated";
import { usePolled } from "../parts/loading";
import { get, key, post } from "../server";

export const API = "/studio/api";
const EVERY_S = 1;
const WHILE_LEARNING_S = 0.3;

export interface Project extends Status, Recordings {
  hue: Palette;
  /** Who performs, as typed in this tab. */
  setPerson(name: string): void;
  /** Ask for a change, and then look again. */
  change<Reply>(path: string, body?: object): Promise<Reply>;
  refresh(): void;
}

type Seen = Status & Recordings;

export function useProject(): { project?: Project; problem?: string } {
  const [changes, refresh] = useReducer<number, void>((count) => count + 1, 0);
  const pause = (seen?: Seen) => (seen?.learning?.state === "running" ? WHILE_LEARNING_S : EVERY_S);
  const { value: seen, problem } = usePolled(load, pause, [key.get(), changes]);
  const [person, setPerson] = useState<string>();
  const actions = useMemo(
    () => (seen ? actionsOf(seen) : []),
    [JSON.stringify(seen?.actions), seen?.recordings],
  );
  // In a model's order, so that an action has one colour in every view.
  const hue = useMemo(() => palette(actions.map(({ name }) => name).sort()), [actions]);
  const change = <Reply>(path: string, body = {}) => post<Reply>(API + path, body).finally(refresh);
  if (!seen) return { problem };
  const own = { actions, hue, person: person ?? seen.person, setPerson, change, refresh };
  return { project: { ...seen, ...own }, problem };
}

async function load(before?: Seen): Promise<Seen> {
  const status = await get<Status>(`${API}/status`);
  const same = before?.stamp === status.stamp && before.waiting === status.waiting;
  return { ...(same ? before : await get<Recordings>(`${API}/recordings`)), ...status };
}

/** Those that were named here, and then those that only the recordings have. */
function actionsOf({ actions, recordings }: Seen): Named[] {
  const named = new Set(actions.map(({ name }) => name));
  const found = [...new Set(trained(recordings).flatMap(actionsIn))].filter((n) => !named.has(n));
  return [...actions, ...found.sort().map((name) => ({ name, seconds: STUDIO.TAKE_SECONDS }))];
}

export const trained = (recordings: Listed[]): Listed[] => recordings.filter((r) => !r.waiting);

export const actionsIn = ({ intervals }: Listed): string[] => [
  ...new Set(intervals.map(({ label }) => label)),
];

/** By action. A recording with no labels is a take of other motion. */
export function takesIn(recordings: Listed[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { intervals } of trained(recordings)) {
    const labels = intervals.length ? intervals.map(({ label }) => label) : [STUDIO.OTHER_MOTION];
    for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  return counts;
}

export const titleOf = (action: string): string => action || "Other motion";
