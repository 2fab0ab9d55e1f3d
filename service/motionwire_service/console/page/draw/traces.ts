/** Channels as lines over time. */

import type { Signal } from "../signal";
import { extent, type Frames, heldBy, type Lane, means } from "./lanes";
import { across, font, type Surface, type Window } from "./surface";

export interface Traces {
  signal: Signal;
  lanes: Lane[];
  /** Each line about its own mean and all on one scale, as joints need. */
  centred: boolean;
  /**
   * A number enlarges the scale that fits all of the signal, which stays put while the window moves.
   * "view" fills each lane with what is in the window.
   */
  scale: number | "view";
}

const NARROWEST_GAP = 3;

export function drawTraces(surface: Surface, traces: Traces, window: Window): void {
  const { pen, width, theme } = surface;
  const { signal, lanes, centred, scale } = traces;
  const height = surface.height / lanes.length;
  const sweep = sweepOf(signal, window, width);
  const ranges = lanes.map((lane) => rangeOf(traces, lane, sweep));
  const largest = Math.max(...ranges.map(({ size }) => size));
  const colours = [theme.x, theme.y, theme.z];
  shadeGaps(surface, signal, sweep);
  lanes.forEach((lane, place) => {
    const top = place * height;
    const { offsets, middle, size } = ranges[place]!;
    const filling = scale === "view" ? size : (centred ? largest : size) / scale;
    const pixels = (height - 30) / (filling || 1);
    pen.fillStyle = theme.line;
    if (place) pen.fillRect(0, Math.round(top), width, 1);
    pen.save();
    pen.beginPath();
    pen.rect(0, top, width, height);
    pen.clip();
    pen.lineWidth = 1.5;
    pen.lineJoin = "round";
    lane.columns.forEach((column, n) => {
      pen.strokeStyle = colours[n % 3]!;
      const y = (value: number) => top + height / 2 + 9 - (value - offsets[n]! - middle) * pixels;
      line(surface, signal, column, sweep, y);
    });
    pen.restore();
    legend(surface, signal, lane, colours, top);
  });
}

/** The frames across a surface, of which `step` share a pixel. */
interface Sweep extends Frames {
  step: number;
  x: (time: number) => number;
}

function sweepOf(signal: Signal, window: Window, width: number): Sweep {
  const step = Math.max(1, Math.floor(((window.to - window.from) * signal.rate) / width));
  const start = Math.floor(signal.frameAt(window.from) / step) * step;
  const end = Math.min(signal.end, signal.frameAt(window.to) + 2);
  return { start, end, step, x: across(window, width) };
}

function rangeOf({ signal, centred, scale }: Traces, { columns }: Lane, inView: Frames) {
  const held = heldBy(signal);
  // Enlarged, lines that lie apart would leave their lane, so each is drawn about its mean in view.
  const enlarged = scale !== 1;
  const offsets =
    centred || enlarged ? means(signal, columns, enlarged ? inView : held) : columns.map(() => 0);
  if (scale !== "view" && enlarged) {
    const usual = centred ? means(signal, columns, held) : columns.map(() => 0);
    const { low, high } = extent(signal, columns, usual, [held]);
    return { offsets, middle: 0, size: high - low };
  }
  const { low, high } = extent(signal, columns, offsets, enlarged ? [inView] : [held, inView]);
  return { offsets, middle: (low + high) / 2, size: high - low };
}

function shadeGaps({ pen, height, width, theme }: Surface, signal: Signal, sweep: Sweep): void {
  const { start, end, step, x } = sweep;
  pen.save();
  pen.font = font(12);
  pen.textAlign = "center";
  for (let at = start; at < end; at += step) {
    if (!signal.hasGap(at, at + step)) continue;
    const left = Math.max(0, x(signal.time(at) + step / signal.rate));
    const length = Math.min(width, x(signal.time(at + step))) - left;
    if (length < NARROWEST_GAP) continue;
    pen.fillStyle = theme.well;
    pen.fillRect(left, 0, length, height);
    pen.fillStyle = theme.quiet;
    if (length > 60) pen.fillText("no frames", left + length / 2, height / 2 - 8);
  }
  pen.restore();
}

/** Where many frames share a pixel, their lowest and highest are drawn, so no peak is lost. */
function line(
  { pen }: Surface,
  signal: Signal,
  column: number,
  { start, end, step, x }: Sweep,
  y: (value: number) => number,
): void {
  let joined = false;
  pen.beginPath();
  for (let at = start; at < end; at += step) {
    let [low, high] = [Infinity, -Infinity];
    for (let frame = at; frame < at + step; frame++) {
      const value = signal.at(frame, column);
      if (value < low) low = value;
      if (value > high) high = value;
    }
    const left = x(signal.time(at));
    if (low <= high) pen[joined ? "lineTo" : "moveTo"](left, y(low));
    if (low < high) pen.lineTo(left, y(high));
    joined = low <= high && !signal.hasGap(at, at + step);
  }
  pen.stroke();
}

function legend(surface: Surface, signal: Signal, lane: Lane, colours: string[], top: number) {
  const { pen, theme } = surface;
  pen.font = font(12, 600);
  pen.fillStyle = theme.ink;
  pen.fillText(lane.name, 10, top + 17);
  let left = 22 + pen.measureText(lane.name).width;
  for (const [n, column] of lane.columns.length > 1 ? lane.columns.entries() : []) {
    pen.fillStyle = colours[n % 3]!;
    pen.fillRect(left, top + 12, 12, 3);
    pen.fillStyle = theme.quiet;
    pen.fillText(signal.channels[column]!.at(-1)!, left + 16, top + 17);
    left += 34;
  }
}
