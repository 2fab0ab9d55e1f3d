/** Channels as lines over time, a lane for each sensor or joint. */

import type { Figure } from "../generated";
import type { Signal } from "../signal";
import { isEnd } from "./skeleton";
import { across, font, type Surface, type Window } from "./surface";

export interface Lane {
  name: string;
  columns: number[];
}

const MOST_LANES = 4;

/** Every sensor, or where there are many, those among `wanted` and then those that move most. */
export function lanesOf(signal: Signal, wanted: readonly string[] = []): Lane[] {
  const stems = new Map<string, number[]>();
  signal.channels.forEach((channel, column) => {
    const stem = channel.replace(/_[xyz]$/i, "");
    stems.set(stem, [...(stems.get(stem) ?? []), column]);
  });
  const lanes = [...stems].map(([name, columns]) => ({ name, columns }));
  if (lanes.length <= MOST_LANES) return lanes;
  const named = (lane: Lane) => +lane.columns.some((c) => wanted.includes(signal.channels[c]!));
  return lanes
    .map((lane) => ({ lane, named: named(lane), spread: spread(signal, lane) }))
    .sort((a, b) => b.named - a.named || b.spread - a.spread)
    .slice(0, MOST_LANES)
    .map(({ lane }) => lane);
}

/** Wrists and ankles say the most of a skeleton, where its busiest joints would be neighbours. */
export function limbs(signal: Signal, figure: Figure | null): string[] {
  const ends = figure?.joints.filter(({ name }) => isEnd(figure, name)) ?? [];
  return ends.map(({ columns }) => signal.channels[columns[0]!]!);
}

function spread(signal: Signal, { columns }: Lane): number {
  const all = { from: signal.first, to: signal.end };
  const [low, high] = extent(signal, columns, all, middles(signal, columns, all));
  return high - low;
}

/** With `centred`, each line is drawn about its own mean and on one scale, as joints need. */
export function drawTraces(
  surface: Surface,
  signal: Signal,
  lanes: Lane[],
  window: Window,
  centred: boolean,
): void {
  const { pen, width, theme } = surface;
  const height = surface.height / lanes.length;
  const held = { from: signal.first, to: signal.end };
  const colours = [theme.x, theme.y, theme.z];
  const ranges = lanes.map(({ columns }) => {
    const offsets = centred ? middles(signal, columns, held) : columns.map(() => 0);
    const [low, high] = extent(signal, columns, held, offsets, window);
    return { offsets, middle: (low + high) / 2, size: high - low };
  });
  const largest = Math.max(...ranges.map(({ size }) => size));
  lanes.forEach(({ name, columns }, place) => {
    const top = place * height;
    const { offsets, middle, size } = ranges[place]!;
    const scale = (height - 30) / ((centred ? largest : size) || 1);
    pen.fillStyle = theme.line;
    if (place) pen.fillRect(0, Math.round(top), width, 1);
    pen.lineWidth = 1.5;
    pen.lineJoin = "round";
    columns.forEach((column, n) => {
      pen.strokeStyle = colours[n % 3]!;
      const y = (value: number) => top + height / 2 + 9 - (value - offsets[n]! - middle) * scale;
      line(surface, signal, column, window, y);
    });
    pen.font = font(12, 600);
    pen.fillStyle = theme.ink;
    pen.fillText(name, 10, top + 17);
    let left = 22 + pen.measureText(name).width;
    for (const [n, column] of columns.length > 1 ? columns.entries() : []) {
      pen.fillStyle = colours[n % 3]!;
      pen.fillRect(left, top + 12, 12, 3);
      pen.fillStyle = theme.quiet;
      pen.fillText(signal.channels[column]!.at(-1)!, left + 16, top + 17);
      left += 34;
    }
  });
}

/** Where many frames share a pixel, their lowest and highest are drawn, so no peak is lost. */
function line(
  { pen, width }: Surface,
  signal: Signal,
  column: number,
  window: Window,
  y: (value: number) => number,
): void {
  const x = across(window, width);
  const step = Math.max(1, Math.floor((window.to - window.from) / width));
  const last = Math.min(signal.end - 1, Math.ceil(window.to));
  let joined = false;
  pen.beginPath();
  for (let at = Math.max(0, Math.floor(window.from / step) * step); at <= last; at += step) {
    let [low, high] = [Infinity, -Infinity];
    for (let frame = at; frame < at + step; frame++) {
      const value = signal.at(frame, column);
      if (value < low) low = value;
      if (value > high) high = value;
    }
    if (low <= high) pen[joined ? "lineTo" : "moveTo"](x(at), y(low));
    if (low < high) pen.lineTo(x(at), y(high));
    joined = low <= high;
  }
  pen.stroke();
}

const SAMPLES = 2000;

function* sampled(signal: Signal, column: number, { from, to }: Window): Generator<number> {
  const step = Math.max(1, Math.floor((to - from) / SAMPLES));
  for (let frame = Math.ceil(from / step) * step; frame < to; frame += step) {
    const value = signal.at(frame, column);
    if (Number.isFinite(value)) yield value;
  }
}

function middles(signal: Signal, columns: number[], window: Window): number[] {
  return columns.map((column) => {
    const values = [...sampled(signal, column, window)];
    return values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
  });
}

/** Taken over all that is held, so that the scale stays put while the window moves. */
function extent(
  signal: Signal,
  columns: number[],
  held: Window,
  offsets: number[],
  window?: Window,
): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const part of window && held.to - held.from > SAMPLES ? [held, window] : [held]) {
    columns.forEach((column, n) => {
      for (const value of sampled(signal, column, part)) {
        low = Math.min(low, value - offsets[n]!);
        high = Math.max(high, value - offsets[n]!);
      }
    });
  }
  return low <= high ? [low, high] : [0, 0];
}
