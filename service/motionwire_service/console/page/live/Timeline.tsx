/** A session's labels over time. It follows the latest frame, unless it is scrolled back. */

import { useState } from "preact/hooks";
import type { Surface, Window } from "../draw/surface";
import { drawRuler, drawTracks, GAP, RULER, type Track } from "../draw/timeline";
import { clamp } from "../numbers";
import { Canvas } from "../parts/Canvas";
import { panByWheel, timeUnder } from "../viewer/pointer";
import { Scroller } from "../viewer/Scroller";
import type { History } from "./history";

interface Props {
  history: History;
  moving: boolean;
  /** The time at its left, while it is scrolled back. */
  pinned?: number;
  pin: (from?: number) => void;
  mark?: (time: number) => void;
}

const LONGEST_S = 30;
/** A narrow screen shows less time, so that names still fit. */
const PIXELS_A_SECOND = 38;

export function Timeline({ history, moving, pinned, pin, mark }: Props) {
  const { tracks: runs, began, now, hue } = history;
  const tracks: (Track & { name: string })[] = [
    { name: "Final", runs: runs.final, height: 38 },
    { name: "Live", runs: runs.live, height: 22 },
  ];
  if (!history.counting) {
    tracks.push({ name: "Z", runs: runs.primitives, height: 18, primitives: true });
  }
  if (runs.truth.length) tracks.push({ name: "Truth", runs: runs.truth, height: 22 });

  const [span, setSpan] = useState(LONGEST_S);
  function windowAt(latest: number): Window {
    const from = clamp(pinned ?? Infinity, began, latest - span);
    return { from, to: from + span };
  }
  const draw = (surface: Surface) => {
    setSpan(Math.min(LONGEST_S, surface.width / PIXELS_A_SECOND));
    const reached = history.cursor(moving);
    drawTracks(surface, tracks, windowAt(reached), reached, hue);
    drawRuler(surface, windowAt(reached));
  };
  const window = windowAt(now);
  const whole = { from: began, to: Math.max(now, window.to) };
  const moveTo = (from: number) => pin(from < whole.to - span ? from : undefined);

  const height = tracks.reduce((sum, track) => sum + track.height + GAP, RULER - GAP);
  return (
    <div class="card timeline">
      <div class="heading">
        <h2 class="spacer">Timeline</h2>
        {mark && (
          <>
            <span class="quiet">Click a wrong segment, or where one was missed</span>
            <button class="small" onClick={() => mark(now)}>
              Missed one just now
            </button>
          </>
        )}
        {pinned !== undefined && (
          <button class="small" onClick={() => pin(undefined)}>
            Back to the latest
          </button>
        )}
      </div>
      <div class="tracks">
        <div aria-hidden="true">
          {tracks.map(({ name, height }) => (
            <div style={{ lineHeight: `${height}px`, marginBottom: `${GAP}px` }}>{name}</div>
          ))}
        </div>
        <div>
          <div
            class={mark ? "frame markable" : "frame"}
            onClick={(event) => mark?.(timeUnder(event, event.currentTarget, window))}
            style={{ height: `${height}px` }}
            onWheel={(event) => panByWheel(event, window, moveTo)}
          >
            <Canvas
              draw={draw}
              moving={moving}
              label="Final segments, live labels and primitives"
            />
          </div>
          <Scroller {...{ whole, window, moveTo, hue }} runs={runs.final} />
        </div>
      </div>
    </div>
  );
}
