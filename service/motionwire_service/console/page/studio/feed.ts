/** The studio's source, which the server holds. The page only listens to it. */

import { useRef } from "preact/hooks";
import type { About, Heard } from "../generated";
import { History } from "../live/history";
import type { Source } from "../live/playback";
import { usePolled } from "../parts/loading";
import { get, key } from "../server";
import { API } from "./project";

const LIVE_S = 0.05;
const WAITING_S = 0.5;

type Listener = (heard: Heard) => void;

export interface Feed extends Heard {
  /** Its latest motion, while it is live. */
  history?: History;
  /** To stream to a model. It ends when the source does. */
  asSource(): Source;
}

/** Prompts go on only while some page is `watching` them. */
export function useFeed(watching: boolean): Feed | undefined {
  const listeners = useRef(new Set<Listener>()).current;
  const shown = useRef<{ id: string; history: History } | undefined>(undefined);
  const watched = useRef(watching);
  watched.current = watching;

  async function load(before?: Heard): Promise<Heard> {
    const fields = { known: before?.about?.id, since: before?.next };
    const watching = String(watched.current && !document.hidden);
    const heard = await get<Heard>(`${API}/source`, { ...fields, watching });
    const { about, frames, times } = heard;
    if (about?.id !== shown.current?.id) shown.current = about ? begun(about) : undefined;
    const history = shown.current?.history;
    if (frames.length) history?.addFrames(history.signal.end, frames, times);
    listeners.forEach((listener) => listener(heard));
    return heard;
  }
  const pause = (heard?: Heard) => (heard?.state === "live" ? LIVE_S : WAITING_S);
  const { value, failure } = usePolled(load, pause, [key.get()]);
  // What was last heard from a server that is gone is no longer so.
  if (!value || failure) return undefined;
  return { ...value, history: shown.current?.history, asSource: () => source(value, listeners) };
}

const begun = (about: About) => ({
  id: about.id,
  history: new History({ ...about, actions: [], counting: false }),
});

function source({ title, about }: Heard, listeners: Set<Listener>): Source {
  const { id, figure, ...columns } = about!;
  return {
    title,
    figure,
    notes: [],
    options: { ...columns, timed: true },
    play: (outlet, stop) =>
      new Promise((resolve) => {
        const end = () => (listeners.delete(pass), resolve());
        const pass = ({ about, frames, times }: Heard) => {
          if (about?.id !== id) end();
          else if (frames.length) outlet.frames(frames, times);
        };
        listeners.add(pass);
        if (stop.aborted) end();
        stop.addEventListener("abort", end);
      }),
  };
}
