/** Changes to a recording's segments. Each keeps them in order, apart, and at least a frame long. */

import { useState } from "preact/hooks";
import type { LabelledFrames } from "../generated";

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

const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value));

/** An edge that runs into a neighbour pushes that one's edge along. */
export function moved(
  pieces: Piece[],
  id: number,
  edge: Edge,
  to: number,
  length: number,
): Piece[] {
  const place = pieces.findIndex((each) => each.id === id);
  const [before, self, after] = [pieces[place - 1], pieces[place]!, pieces[place + 1]];
  const frame =
    edge === "start"
      ? clamp(Math.round(to), before ? before.start + 1 : 0, self.end - 1)
      : clamp(Math.round(to), self.start + 1, after ? after.end - 1 : length);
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
  if (pieces.some(({ start, end }) => start <= from && from < end)) return undefined;
  const low = pieces.findLast(({ end }) => end <= from)?.end ?? 0;
  const high = pieces.find(({ start }) => start > from)?.start ?? length;
  const other = clamp(Math.round(to), low, high);
  return other === from ? undefined : { start: Math.min(from, other), end: Math.max(from, other) };
}

export const added = (pieces: Piece[], fresh: Piece): Piece[] =>
  [...pieces, fresh].sort((a, b) => a.start - b.start);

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
  const next = pieces[pieces.findIndex((each) => each.id === id) + 1]!;
  const rest = pieces.filter((each) => each !== next);
  return rest.map((each) => (each.id === id ? { ...each, end: next.end } : each));
}

const UNDO_STEPS = 500;

interface Steps {
  past: Piece[][];
  pieces: Piece[];
  future: Piece[][];
  gesture?: unknown;
}

export type Edits = ReturnType<typeof useEdits>;

export function useEdits(first: () => Piece[]) {
  const [steps, setSteps] = useState<Steps>(() => ({ past: [], pieces: first(), future: [] }));
  return {
    pieces: steps.pieces,
    canUndo: steps.past.length > 0,
    canRedo: steps.future.length > 0,
    /** Changes in a row that share a `gesture`, such as one drag, are undone together. */
    change: (pieces: Piece[], gesture?: unknown) =>
      setSteps((now) => {
        if (pieces === now.pieces) return now;
        const continues = gesture !== undefined && gesture === now.gesture;
        const past = continues ? now.past : [...now.past.slice(1 - UNDO_STEPS), now.pieces];
        return { past, pieces, future: [], gesture };
      }),
    undo: () =>
      setSteps(({ past, pieces, future }) =>
        past.length
          ? { past: past.slice(0, -1), pieces: past.at(-1)!, future: [pieces, ...future] }
          : { past, pieces, future },
      ),
    redo: () =>
      setSteps(({ past, pieces, future }) =>
        future.length
          ? { past: [...past, pieces], pieces: future[0]!, future: future.slice(1) }
          : { past, pieces, future },
      ),
  };
}
