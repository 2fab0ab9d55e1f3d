/** Sources that play frames at their own pace: a file, and the simulator. */

import type { ModelInfo, Row, StreamOptions } from "motionwire-client";
import type { Figure, LabelledFrames, Motion } from "../generated";
import { isBuiltIn, isCounter } from "../models/kinds";
import { decode, type Recording } from "../recording";
import { get, post } from "../server";

export interface Outlet {
  frames(rows: Row[], times?: ArrayLike<number>): void;
  /** Labels for the frames to come, counted from the next one. */
  truth(intervals: LabelledFrames[]): void;
  room(): Promise<void>;
}

export interface Source {
  title: string;
  options: Pick<StreamOptions, "channels" | "rate" | "units" | "layout" | "timed">;
  figure: Figure | null;
  notes: string[];
  /** Resolves when the frames run out or `stop` is signalled. */
  play(outlet: Outlet, stop: AbortSignal): Promise<void>;
}

const TICK_MS = 30;
/** A message gets one live label, so fast playing sends more of them, and not longer ones. */
const MESSAGE_S = 0.1;
const MESSAGES_A_TICK = 64;
/** After a laptop's sleep, playing goes on from where it was. */
const LONGEST_TICK_MS = 2000;

export function playing(recording: Recording, title: string, speed: () => number): Source {
  return describe(recording, title, (outlet, stop) => pace(recording, outlet, stop, speed));
}

export async function simulator(model: ModelInfo, speed: () => number): Promise<Source> {
  const { channels, layout } = model;
  const hasBody =
    isBuiltIn(model) || (await post<Figure | null>("/console/api/figure", { channels, layout }));
  const wish = { sensor: hasBody ? "skeleton" : "imu", sets: String(isCounter(model)) };
  let seed = 0;
  const minute = () =>
    get<Motion>("/console/api/simulated", { ...wish, seed: seed++ }).then(decode);
  let current = await minute();
  return describe(current, "Simulated motion", async (outlet, stop) => {
    while (!stop.aborted) {
      // While the server is away, the last minute plays again.
      let next = current;
      minute().then(
        (fresh) => (next = fresh),
        () => {},
      );
      await pace(current, outlet, stop, speed);
      current = next;
    }
  });
}

function describe(recording: Recording, title: string, play: Source["play"]): Source {
  const { channels, rate, units, layout, figure, notes } = recording;
  const options = { channels, rate, units, layout, timed: Boolean(recording.times) };
  return { title, options, figure, notes, play };
}

async function pace(recording: Recording, outlet: Outlet, stop: AbortSignal, speed: () => number) {
  const { signal, times } = recording;
  outlet.truth(recording.intervals);
  let [due, sent, then] = [0, 0, performance.now()];
  while (sent < signal.end) {
    await new Promise((wake) => setTimeout(wake, TICK_MS));
    await outlet.room();
    if (stop.aborted) return;
    const now = performance.now();
    due += (Math.min(now - then, LONGEST_TICK_MS) / 1000) * signal.rate * speed();
    then = now;
    const end = Math.min(signal.end, Math.floor(due));
    const size = Math.ceil(Math.max(MESSAGE_S * signal.rate, (end - sent) / MESSAGES_A_TICK));
    while (sent < end) {
      const rows = Array.from({ length: Math.min(size, end - sent) }, (_, n) =>
        signal.row(sent + n),
      );
      outlet.frames(rows, times?.subarray(sent, sent + rows.length));
      sent += rows.length;
    }
  }
}
