/** The part of a recording that is in view. */

import { useState } from "preact/hooks";
import type { Window } from "../draw/surface";
import { clamp } from "../numbers";
import type { Signal } from "../signal";

const FEWEST_FRAMES = 20;
/** Around what is revealed. */
const MARGIN = 1.2;

export type Panning = ReturnType<typeof usePanning>;

/** It begins with the first `seconds`. */
export function usePanning(signal: Signal, seconds: number) {
  const whole = { from: signal.time(0), to: signal.time(signal.end) };
  const allowed = (wanted: number) =>
    Math.min(whole.to - whole.from, Math.max(FEWEST_FRAMES / signal.rate, wanted));
  function inside(wanted: number, length: number): Window {
    const from = clamp(wanted, whole.from, whole.to - length);
    return { from, to: from + length };
  }
  const [window, setWindow] = useState(() => inside(whole.from, allowed(seconds)));
  const span = window.to - window.from;
  return {
    whole,
    window,
    moveTo: (from: number) => setWindow(inside(from, span)),
    /** The time `about` keeps its place. If it is out of view, the middle does. */
    zoom(factor: number, about = NaN) {
      const held = window.from <= about && about <= window.to ? about : window.from + span / 2;
      const length = allowed(span / factor);
      setWindow(inside(held - ((held - window.from) * length) / span, length));
    },
    reveal(from: number, to = from) {
      if (window.from <= from && to <= window.to) return;
      const length = allowed(Math.max(span, MARGIN * (to - from)));
      setWindow(inside((from + to - length) / 2, length));
    },
  };
}
