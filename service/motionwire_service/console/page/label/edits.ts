/** Changes to a recording's segments. Each keeps them in order, apart, and at least a frame long. */

import type { LabelledFrames } from "../generated";
import { clamp } from "../numbers";

export interface Piece extends LabelledFrames {
  id: number;
}

export type Edge = "start" | "end";

let made = 0;
export const piece = ({ label, start, end }: LabelledFrames): Piece => ({
  id: made++,
  label,
  start,
  end,
});

export const pieceAt = (pieces: Piece[], frame: number): Piece | undefined =>
  pieces.find(({ start, end }) => start <= frame && frame < end);

/** The frames that an edge can move to, in a recording of `length` frames. */
export function range(pieces: Piece[], id: number, edge: Edge, length: number) {
  const { before, self, after } = neighbours(pieces, id);
  return edge === "start"
    ? { low: before ? before.start + 1 : 0, high: self.end - 1 }
    : { low: self.start + 1, high: after ? after.end - 1 : length };
}

function neighbours(pieces: Piece[], id: number) {
  const place = pieces.findIndex((each) => each.id === id);
  return { before: pieces[place - 1], self: pieces[place]!, after: pieces[place + 1] };
}

/** An edge that runs into a neighbour pushes that one's edge along. */
export function moved(
  pieces: Piece[],
  id: number,
  edge: Edge,
  to: number,
  length: number,
): Piece[] {
  const { before, self, after } = neighbours(pieces, id);
  const { low, high } = range(pieces, id, edge, length);
  const frame = clamp(to, low, high);
  if (frame === self[edge]) return pieces;
  return pieces.map((each) => {
    if (each === self) return { ...each, [edge]: frame };
    if (each === before && edge === "start") return { ...each, end: Math.min(each.end, frame) };
    if (each === after && edge === "end") return { ...each, start: Math.max(each.start, frame) };
    return each;
  });
}

/** From the frame `from` toward `to`, as far as the gap there allows. Nothing, if there is no gap. */
export function fitted(pieces: Piece[], from: number, to: number, length: number) {
  if (pieceAt(pieces, from)) return undefined;
  const low = pieces.findLast(({ end }) => end <= from)?.end ?? 0;
  const high = pieces.find(({ start }) => start > from)?.start ?? length;
  const other = clamp(Math.round(to), low, high);
  return other === from ? undefined : { start: Math.min(from, other), end: Math.max(from, other) };
}

export const added = (pieces: Piece[], ...fresh: Piece[]): Piece[] =>
  [...pieces, ...fresh].sort((a, b) => a.start - b.start);

/** With those of `others` that overlap none of `pieces`. */
export function filledIn(pieces: Piece[], others: Piece[]): Piece[] {
  const free = others.filter((one) => !pieces.some((p) => p.start < one.end && one.start < p.end));
  return free.length ? added(pieces, ...free) : pieces;
}

export const renamed = (pieces: Piece[], id: number, label: string): Piece[] =>
  pieces.map((each) => (each.id === id ? { ...each, label } : each));

export const split = (pieces: Piece[], frame: number): Piece[] =>
  pieces.flatMap((each) =>
    each.start < frame && frame < each.end
      ? [{ ...each, end: frame }, piece({ ...each, start: frame })]
      : [each],
  );

/** One piece takes in the next, and the gap between them. */
export function joined(pieces: Piece[], id: number): Piece[] {
  const next = neighbours(pieces, id).after!;
  const rest = pieces.filter((each) => each !== next);
  return rest.map((each) => (each.id === id ? { ...each, end: next.end } : each));
}

const UNDO_STEPS = 500;

/** The segments and their history. `pieces` is current at once, and not only after a render. */
export class Edits {
  #past: Piece[][] = [];
  #future: Piece[][] = [];
  #gesture?: unknown;

  constructor(
    public pieces: Piece[],
    readonly onChange: () => void,
  ) {}

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canRedo(): boolean {
    return this.#future.length > 0;
  }

  /** Changes in a row that share a `gesture`, such as one drag, are undone together. */
  change(pieces: Piece[], gesture?: unknown): void {
    if (pieces === this.pieces) return;
    if (gesture === undefined || gesture !== this.#gesture) {
      this.#past = [...this.#past.slice(1 - UNDO_STEPS), this.pieces];
    }
    this.#future = [];
    this.#show(pieces, gesture);
  }

  undo(): void {
    this.#step(this.#past, this.#future);
  }

  redo(): void {
    this.#step(this.#future, this.#past);
  }

  #step(from: Piece[][], to: Piece[][]): void {
    if (!from.length) return;
    to.push(this.pieces);
    this.#show(from.pop()!);
  }

  #show(pieces: Piece[], gesture?: unknown): void {
    this.pieces = pieces;
    this.#gesture = gesture;
    this.onChange();
  }
}
