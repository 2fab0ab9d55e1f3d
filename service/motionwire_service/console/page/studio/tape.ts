/** The frames of a session that this page streams, kept so that a mistake can become a take. */

import type { Clip, Segment } from "motionwire-client";
import type { Source } from "../live/playback";
import { Signal } from "../signal";

const KEPT_S = 600;
const MOST_VALUES = 2 ** 23;
/** Around a wrong segment, unless another is nearer. */
const MARGIN_S = 1;
/** Before and after the time at which an action was missed. */
const REACH_S = 6;

/** Motion that the user has pointed to. */
export interface Excerpt {
  clip: Clip;
  /** What the model found in it, with its frames in the clip. */
  found?: { label: string; start: number; end: number };
  /** The number of its first frame in the session. */
  first: number;
}

export class Tape {
  readonly #signal: Signal;
  /** The same source, which now also plays onto the tape. */
  readonly source: Source;

  constructor(source: Source) {
    const { channels, rate } = source.options;
    const seconds = Math.min(KEPT_S, MOST_VALUES / channels.length / rate);
    const signal = (this.#signal = Signal.recent(channels, rate, seconds));
    const play: Source["play"] = (outlet, stop) =>
      source.play(
        {
          ...outlet,
          frames(rows, times) {
            signal.put(signal.end, rows, times);
            outlet.frames(rows, times);
          },
        },
        stop,
      );
    this.source = { ...source, play };
  }

  /** The segment at `time`, or else the gap there. It holds no part of any other segment. */
  at(time: number, segments: readonly Segment[]): Excerpt {
    const signal = this.#signal;
    const frame = signal.frameAt(time);
    const found = segments.find(({ start, end }) => start <= frame && frame < end);
    if (time < signal.time(signal.first) || (found && found.start < signal.first)) {
      throw new Error("That motion is too long ago, and is no longer kept.");
    }
    const reach = Math.round((found ? MARGIN_S : REACH_S) * signal.rate);
    const before = segments.findLast(({ end }) => end <= frame)?.end ?? 0;
    const after = segments.find(({ start }) => start > frame)?.start ?? signal.end;
    const first = Math.max(signal.first, before, (found?.start ?? frame) - reach);
    const end = Math.min(signal.end, after, (found?.end ?? frame) + reach);
    const numbers = Array.from({ length: end - first }, (_, n) => first + n);
    const { channels, rate, units, layout } = this.source.options;
    const frames = numbers.map((n) => [...signal.row(n)]);
    return {
      clip: { channels, rate, units, layout, frames, times: numbers.map((n) => signal.time(n)) },
      first,
      found: found && { label: found.label, start: found.start - first, end: found.end - first },
    };
  }
}
