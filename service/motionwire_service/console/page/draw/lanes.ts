/** A signal's channels in lanes, one for each sensor or joint, and the range of their values. */

import type { Figure } from "../generated";
import type { Signal } from "../signal";
import { isEnd } from "./skeleton";

export interface Lane {
  name: string;
  columns: number[];
}

/** From `start` up to `end`. */
export interface Frames {
  start: number;
  end: number;
}

const USUAL_LANES = 4;
const SAMPLES = 2000;

export const heldBy = (signal: Signal): Frames => ({ start: signal.first, end: signal.end });

export function allLanes({ channels }: Signal): Lane[] {
  const stems = new Map<string, number[]>();
  channels.forEach((channel, column) => {
    const stem = channel.replace(/_[xyz]$/i, "");
    stems.set(stem, [...(stems.get(stem) ?? []), column]);
  });
  return [...stems].map(([name, columns]) => ({ name, columns }));
}

/** Every lane, or where there are many, those among `wanted` and then those that move most. */
export function usualLanes(signal: Signal, wanted: readonly string[]): Lane[] {
  const lanes = allLanes(signal);
  if (lanes.length <= USUAL_LANES) return lanes;
  const named = (lane: Lane) => +lane.columns.some((c) => wanted.includes(signal.channels[c]!));
  return lanes
    .map((lane) => ({ lane, named: named(lane), spread: spread(signal, lane) }))
    .sort((a, b) => b.named - a.named || b.spread - a.spread)
    .slice(0, USUAL_LANES)
    .map(({ lane }) => lane);
}

/** Wrists and ankles say the most of a skeleton, where its busiest joints would be neighbours. */
export function limbs(signal: Signal, figure: Figure | null): string[] {
  const ends = figure?.joints.filter(({ name }) => isEnd(figure, name)) ?? [];
  return ends.map(({ columns }) => signal.channels[columns[0]!]!);
}

export function means(signal: Signal, columns: number[], frames: Frames): number[] {
  return columns.map((column) => {
    const values = [...sampled(signal, column, frames)];
    return values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
  });
}

/** The lowest and the highest value in `parts`, each column less its offset. */
export function extent(signal: Signal, columns: number[], offsets: number[], parts: Frames[]) {
  let [low, high] = [Infinity, -Infinity];
  for (const part of parts) {
    columns.forEach((column, n) => {
      for (const value of sampled(signal, column, part)) {
        low = Math.min(low, value - offsets[n]!);
        high = Math.max(high, value - offsets[n]!);
      }
    });
  }
  return low <= high ? { low, high } : { low: 0, high: 0 };
}

function spread(signal: Signal, { columns }: Lane): number {
  const all = heldBy(signal);
  const { low, high } = extent(signal, columns, means(signal, columns, all), [all]);
  return high - low;
}

function* sampled(signal: Signal, column: number, { start, end }: Frames): Generator<number> {
  const step = Math.max(1, Math.floor((end - start) / SAMPLES));
  for (let frame = Math.ceil(start / step) * step; frame < end; frame += step) {
    const value = signal.at(frame, column);
    if (Number.isFinite(value)) yield value;
  }
}
