/** The state of the label editor: the segments, the chosen one, the position, and what is in view. */

import { useReducer, useState } from "preact/hooks";
import type { LabelledFrames } from "../generated";
import type { Recording } from "../recording";
import { usePanning } from "../viewer/panning";
import { clock } from "../wording";
import { type Edge, Edits, type Piece, piece } from "./edits";

const PIXELS_A_SECOND = 36;

export type Editing = ReturnType<typeof useEditing>;

export function useEditing(recording: Recording, first: LabelledFrames[]) {
  const { signal } = recording;
  const [, refresh] = useReducer<number, void>((count) => count + 1, 0);
  const [edits] = useState(() => new Edits(first.map(piece), refresh));
  const [chosenId, choose] = useState<number>();
  const [cursor, setCursor] = useState(0);
  const panning = usePanning(signal, innerWidth / PIXELS_A_SECOND);
  function show({ id, start, end }: Piece) {
    choose(id);
    setCursor(Math.floor((start + end) / 2));
    panning.reveal(signal.time(start), signal.endTime(end));
  }
  return {
    recording,
    edits,
    panning,
    chosen: edits.pieces.find(({ id }) => id === chosenId),
    choose,
    /** A frame. */
    cursor,
    setCursor,
    /** As the label file will have it. */
    timeOf: (edge: Edge, frame: number) =>
      edge === "start" ? signal.time(frame) : signal.endTime(frame),
    show,
    /** With the segment that is there, if any. */
    showTime(time: number) {
      const frame = signal.frameAt(time);
      const there = edits.pieces.find(({ start, end }) => start <= frame && frame < end);
      if (there) return show(there);
      setCursor(frame);
      panning.reveal(time);
    },
    /** To be saved. It throws at a segment with no name, and shows that one. */
    intervals(): LabelledFrames[] {
      const unnamed = edits.pieces.find(({ label }) => !label.trim());
      if (unnamed) {
        show(unnamed);
        throw new Error(`The segment at ${clock(signal.time(unnamed.start), 1)} needs a name.`);
      }
      return edits.pieces.map(({ label, start, end }) => ({ label: label.trim(), start, end }));
    },
  };
}
