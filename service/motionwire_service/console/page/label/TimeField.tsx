/** The start or the end of the chosen segment, to type. */

import { useState } from "preact/hooks";
import { clock, secondsIn } from "../wording";
import type { Editing } from "./editing";
import { type Edge, moved, range } from "./edits";

interface Props {
  editing: Editing;
  edge: Edge;
  /** Called with why a time was not taken, and with nothing when one was. */
  tell: (problem?: string) => void;
}

/** What is typed stays as it is until Enter, or until the field is left. */
export function TimeField({ editing, edge, tell }: Props) {
  const { chosen, timeOf } = editing;
  const [typed, setTyped] = useState<string>();
  const title = edge === "start" ? "Start" : "End";

  function settle() {
    setTyped(undefined);
    if (typed === undefined || !chosen) return;
    const cause = take(editing, edge, secondsIn(typed));
    tell(cause && `${title} was not changed to “${typed}”: ${cause}.`);
  }

  return (
    <label class="field">
      <span>{title} (s)</span>
      <input
        class="time"
        autocomplete="off"
        disabled={!chosen}
        value={typed ?? (chosen ? String(rounded(timeOf(edge, chosen[edge]))) : "")}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onBlur={settle}
        onKeyDown={(event) => {
          if (event.key === "Enter") settle();
          if (event.key === "Escape") setTyped(undefined);
          if (typed !== undefined) event.stopPropagation(); // Ctrl+Z is for the text
        }}
      />
    </label>
  );
}

const rounded = (seconds: number) => Number(seconds.toFixed(3));
const spelled = (seconds: number) => `${rounded(seconds)} (${clock(seconds, 1)})`;

/** Move the edge to the frame nearest to `time`, or say why not. */
function take(editing: Editing, edge: Edge, time: number): string | undefined {
  const { recording, edits, panning, chosen, timeOf } = editing;
  const { signal } = recording;
  if (Number.isNaN(time)) return "give seconds, such as 62.5, or minutes and seconds, as 1:02.5";
  const { low, high } = range(edits.pieces, chosen!.id, edge, signal.end);
  const [earliest, latest, slack] = [timeOf(edge, low), timeOf(edge, high), 0.5 / signal.rate];
  if (time < earliest - slack || time > latest + slack) {
    return `it must be from ${spelled(earliest)} to ${spelled(latest)}`;
  }
  const frame = signal.boundaryAt(time);
  if (signal.hasGap(frame - 1, frame) && Math.abs(timeOf(edge, frame) - time) > 2 * slack) {
    const [from, to] = [signal.endTime(frame), signal.time(frame)];
    return `there are no frames from ${spelled(from)} to ${spelled(to)}`;
  }
  edits.change(moved(edits.pieces, chosen!.id, edge, frame, signal.end));
  panning.reveal(time);
  return undefined;
}
