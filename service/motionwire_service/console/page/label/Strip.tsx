/** The segments, laid over the signal. Their edges move by pointer or by arrow key. */

import { useEffect, useRef, useState } from "preact/hooks";
import type { Palette } from "../draw/colours";
import { shortened } from "../draw/names";
import { across, font } from "../draw/surface";
import { clamp } from "../numbers";
import { drag, timeUnder } from "../viewer/pointer";
import { clock } from "../wording";
import type { Editing } from "./editing";
import { added, type Edge, fitted, moved, type Piece, piece } from "./edits";

interface Props {
  editing: Editing;
  hue: Palette;
  /** The name that a new segment starts with. */
  usual: string;
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
/** A segment is laid out no further than this past the window, so that its name stays in view. */
const OVERHANG = 16;

export function Strip({ editing, hue, usual }: Props) {
  const { recording, edits, panning, chosen, choose, cursor, setCursor, timeOf } = editing;
  const { signal } = recording;
  const { window } = panning;
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry!.contentRect.width));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, []);
  const x = (time: number) => clamp(across(window, width)(time), -OVERHANG, width + OVERHANG);
  const timeAt = (event: PointerEvent) => timeUnder(event, element.current!, window);
  const type = font(12, 600);

  function moveEdge(pieces: Piece[], id: number, edge: Edge, to: number, gesture: unknown) {
    const changed = moved(pieces, id, edge, to, signal.end);
    const frame = changed.find((each) => each.id === id)![edge];
    edits.change(changed, gesture);
    setCursor(frame);
    return frame;
  }

  function pressEdge(press: PointerEvent, id: number, edge: Edge) {
    press.stopPropagation();
    const { pieces } = edits;
    const grip = timeAt(press) - timeOf(edge, pieces.find((each) => each.id === id)![edge]);
    choose(id);
    drag(press, (event) =>
      moveEdge(pieces, id, edge, signal.boundaryAt(timeAt(event) - grip), press),
    );
  }

  function pressSignal(press: PointerEvent) {
    const { pieces } = edits;
    const from = signal.boundaryAt(timeAt(press));
    const fresh = piece({ label: usual, start: from, end: from });
    setCursor(from);
    drag(press, (event) => {
      const to = signal.boundaryAt(timeAt(event));
      const place = fitted(pieces, from, to, signal.end);
      setCursor(to);
      if (!place) return;
      edits.change(added(pieces, { ...fresh, ...place }), press);
      choose(fresh.id);
    });
  }

  const handle = (each: Piece, edge: Edge) => (
    <span
      class={`handle ${edge}`}
      role="slider"
      tabindex={each === chosen ? 0 : -1}
      aria-label={`${edge === "start" ? "Start" : "End"} of ${each.label}`}
      aria-valuemin={0}
      aria-valuemax={signal.end}
      aria-valuenow={each[edge]}
      aria-valuetext={clock(timeOf(edge, each[edge]), 2)}
      onPointerDown={(press) => pressEdge(press, each.id, edge)}
      onKeyDown={(event) => {
        const step = STEPS[event.key];
        if (!step) return;
        event.preventDefault();
        const to = each[edge] + step * (event.shiftKey ? 10 : 1);
        panning.reveal(timeOf(edge, moveEdge(edits.pieces, each.id, edge, to, edge + each.id)));
      }}
    />
  );

  return (
    <div
      class="strip"
      ref={element}
      // A time that is being typed is taken now, before the press chooses another segment.
      onPointerDownCapture={() => (document.activeElement as HTMLElement | null)?.blur()}
      onPointerDown={pressSignal}
    >
      {edits.pieces.map((each) => {
        const { start, end } = signal.timed(each);
        if (end <= window.from || start >= window.to) return null;
        const length = x(end) - x(start);
        return (
          <div
            key={each.id}
            class={each === chosen ? "piece chosen" : "piece"}
            style={{ left: `${x(start)}px`, width: `${length}px`, "--hue": hue(each.label) }}
            title={each.label}
            onPointerDown={() => choose(each.id)}
          >
            {handle(each, "start")}
            <span class="tag">{shortened(each.label || "?", type, length - 4)}</span>
            {handle(each, "end")}
          </div>
        );
      })}
      <i class="cursor" style={{ left: `${x(signal.time(cursor))}px` }} />
    </div>
  );
}
