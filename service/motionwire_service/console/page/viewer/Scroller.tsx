/** A scroll bar over time, whose track shows every segment. */

import type { Palette } from "../draw/colours";
import { across, type Surface, type Window } from "../draw/surface";
import type { Run } from "../draw/timeline";
import { Canvas } from "../parts/Canvas";
import { clock } from "../wording";
import { drag, timeUnder } from "./pointer";

interface Props {
  whole: Window;
  window: Window;
  /** It may be asked for a time outside `whole`. */
  moveTo: (from: number) => void;
  runs: readonly Run[];
  hue: Palette;
}

/** In windows. */
const STEPS: Record<string, number> = {
  ArrowLeft: -0.25,
  ArrowRight: 0.25,
  PageUp: -1,
  PageDown: 1,
  Home: -Infinity,
  End: Infinity,
};

export function Scroller({ whole, window, moveTo, runs, hue }: Props) {
  const span = window.to - window.from;
  const percentAt = across(whole, 100);

  function press(event: PointerEvent) {
    const bar = event.currentTarget as Element;
    const pressed = timeUnder(event, bar, whole);
    const onThumb = window.from <= pressed && pressed <= window.to;
    const grip = onThumb ? pressed - window.from : span / 2;
    moveTo(pressed - grip);
    drag(event, (later) => moveTo(timeUnder(later, bar, whole) - grip));
  }

  function draw({ pen, width, height }: Surface) {
    const x = across(whole, width);
    for (const { label, start, end } of runs) {
      pen.fillStyle = hue(label ?? "");
      pen.fillRect(x(start), 0, Math.max(1, x(end) - x(start)), height);
    }
  }

  return (
    <div
      class="scroller"
      role="slider"
      tabindex={0}
      aria-label="Scroll"
      aria-valuemin={whole.from}
      aria-valuemax={whole.to - span}
      aria-valuenow={window.from}
      aria-valuetext={`${clock(window.from)} to ${clock(window.to)}`}
      onPointerDown={press}
      onKeyDown={(event) => {
        const step = STEPS[event.key];
        if (!step) return;
        event.preventDefault();
        moveTo(window.from + step * span);
      }}
    >
      <div class="frame">
        <Canvas draw={draw} label="All segments" />
      </div>
      <i
        style={{ left: `${percentAt(window.from)}%`, width: `${percentAt(whole.from + span)}%` }}
      />
    </div>
  );
}
