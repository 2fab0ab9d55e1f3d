/** Step through the segments, and change the chosen one without a pointer. */

import { useEffect, useState } from "preact/hooks";
import { Problem } from "../parts/basics";
import { clock } from "../wording";
import type { Editing } from "./editing";
import { added, fitted, joined, piece, pieceAt, renamed, split } from "./edits";
import { TimeField } from "./TimeField";

interface Props {
  editing: Editing;
  names: string[];
  /** The name that a new segment starts with. */
  usual: string;
}

export function Inspector({ editing, names, usual }: Props) {
  const { recording, edits, chosen, show, cursor } = editing;
  const { signal } = recording;
  const { pieces } = edits;
  const [problem, setProblem] = useState<string>();
  useEffect(() => setProblem(undefined), [pieces]);
  const place = chosen ? pieces.indexOf(chosen) : -1;
  const previous = chosen ? pieces[place - 1] : pieces.findLast(({ start }) => start < cursor);
  const next = chosen ? pieces[place + 1] : pieces.find(({ start }) => start >= cursor);
  const under = pieceAt(pieces, cursor);
  const position = clock(signal.time(cursor), 1);

  function add() {
    const second = fitted(pieces, cursor, cursor + signal.rate, signal.end)!;
    const fresh = piece({ label: usual, ...second });
    edits.change(added(pieces, fresh));
    show(fresh);
  }

  return (
    <div class="card stack inspector">
      <div class="toolbar">
        <h2 class="spacer" aria-live="polite">
          {chosen ? `Segment ${place + 1} of ${pieces.length}` : "No segment chosen"}
        </h2>
        <button disabled={!previous} onClick={() => show(previous!)}>
          Previous
        </button>
        <button disabled={!next} onClick={() => show(next!)}>
          Next
        </button>
      </div>
      <div class="fields">
        <label class="field">
          <span>Name</span>
          <input
            list="names"
            maxlength={200}
            disabled={!chosen}
            value={chosen?.label ?? ""}
            onInput={({ currentTarget: { value } }) =>
              edits.change(renamed(pieces, chosen!.id, value), `name${chosen!.id}`)
            }
          />
        </label>
        <TimeField editing={editing} edge="start" tell={setProblem} />
        <TimeField editing={editing} edge="end" tell={setProblem} />
      </div>
      <datalist id="names">
        {names.map((name) => (
          <option value={name} />
        ))}
      </datalist>
      <div class="toolbar">
        <button disabled={Boolean(under) || cursor >= signal.end} onClick={add}>
          Add at {position}
        </button>
        <button
          disabled={!under || under.start === cursor}
          onClick={() => edits.change(split(pieces, cursor))}
        >
          Split at {position}
        </button>
        <button
          disabled={!chosen || !next}
          onClick={() => edits.change(joined(pieces, chosen!.id))}
        >
          Join with next
        </button>
        <button
          disabled={!chosen}
          onClick={() => {
            edits.change(pieces.filter((each) => each !== chosen));
            if (next) show(next);
          }}
        >
          Delete
        </button>
      </div>
      {/* Under the buttons, which would otherwise move from under the press that leaves a field. */}
      <Problem>{problem}</Problem>
      <p class="quiet">
        Drag an edge to move it, or drag over bare signal to add a segment. Arrow keys move a
        focused edge by a frame, and with Shift by ten.
      </p>
    </div>
  );
}
