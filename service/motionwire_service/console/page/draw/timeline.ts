/** Rows of labelled stretches over a ruler of time. */

import { clock } from "../wording";
import { ON_HUE, type Palette } from "./colours";
import { inLines } from "./names";
import { across, font, type Surface, type Window } from "./surface";

/** From `start` to `end`, in seconds. */
export interface Run {
  label: string | null;
  start: number;
  end: number;
  primitive?: number;
}

export interface Track {
  runs: readonly Run[];
  height: number;
  /** Show each run's primitive in place of its label. */
  primitives?: boolean;
}

export const GAP = 6;
export const RULER = 20;
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800];
const LINE = 12;
const HOUR = 3600;
const TICK_PIXELS = 70;

/** Nothing is drawn past the time `now`. */
export function drawTracks(
  surface: Surface,
  tracks: Track[],
  window: Window,
  now: number,
  hue: Palette,
): void {
  const { pen, width, theme } = surface;
  const x = across(window, width);
  const until = Math.min(now, window.to);
  let top = 0;
  for (const { runs, height, primitives } of tracks) {
    pen.fillStyle = theme.well;
    box(pen, 0, top, width, height, 6);
    const type = (pen.font = primitives ? font(10) : font(11, 600));
    pen.textAlign = "center";
    for (const { label, start, end, primitive = 0 } of runs) {
      if (label === null || end <= window.from || start >= until) continue;
      const left = Math.max(0, x(start));
      // The sliver between runs keeps two repeats of one action apart.
      const length = Math.max(1, x(Math.min(until, end)) - left - (primitives ? 1 : 2));
      pen.fillStyle = hue(label);
      pen.globalAlpha = primitives && primitive % 2 ? 0.7 : 1;
      box(pen, left, top, length, height, primitives ? 2 : 5);
      pen.globalAlpha = 1;
      pen.fillStyle = ON_HUE;
      const name = primitives ? String(primitive) : label;
      const lines = inLines(name, type, length - 2, Math.floor(height / LINE));
      const first = top + (height - LINE * (lines.length - 1)) / 2 + 4;
      lines.forEach((text, n) => pen.fillText(text, left + length / 2, first + n * LINE));
    }
    top += height + GAP;
  }
}

/** Along the foot of the surface. */
export function drawRuler({ pen, width, height, theme }: Surface, window: Window): void {
  const x = across(window, width);
  const least = ((window.to - window.from) * TICK_PIXELS) / width;
  const every = TICKS_S.find((seconds) => seconds >= least) ?? HOUR * Math.ceil(least / HOUR);
  pen.font = font(11);
  pen.textAlign = "left";
  pen.fillStyle = theme.quiet;
  for (let tick = Math.ceil(window.from / every - 1e-6); tick * every < window.to; tick++) {
    const [left, text] = [x(tick * every), clock(tick * every, every < 1 ? 1 : 0)];
    if (left + 4 + pen.measureText(text).width > width) continue;
    pen.fillRect(left, height - RULER + 4, 1, 12);
    pen.fillText(text, left + 4, height - 5);
  }
}

function box(pen: Surface["pen"], ...shape: [number, number, number, number, number]): void {
  pen.beginPath();
  pen.roundRect(...shape);
  pen.fill();
}
