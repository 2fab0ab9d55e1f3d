/** A recording's signal, to pan, zoom and scale, with the channels that the user chooses. */

import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Palette } from "../draw/colours";
import { type Lane, limbs } from "../draw/lanes";
import type { Surface } from "../draw/surface";
import { drawRuler, RULER, type Run } from "../draw/timeline";
import { drawTraces, type Traces } from "../draw/traces";
import { Canvas } from "../parts/Canvas";
import type { Recording } from "../recording";
import { Channels, useLanes } from "./Channels";
import type { Panning } from "./panning";
import { panByWheel, timeUnder } from "./pointer";
import { Scroller } from "./Scroller";

interface Props {
  recording: Recording;
  panning: Panning;
  /** Shown in the scroll bar. */
  runs: readonly Run[];
  hue: Palette;
  /** The channels to begin with. */
  wanted?: readonly string[];
  /** The time that the buttons zoom in on. */
  focus?: number;
  /** Drawn behind the lines. Each new function draws the signal again. */
  underlay?: (surface: Surface, lanes: Lane[]) => void;
  /** Laid over the signal. */
  children?: ComponentChildren;
  /** Beside the viewer's own. */
  controls?: ComponentChildren;
}

const SCALES: Record<string, Traces["scale"]> = {
  "Fit all": 1,
  "Fit view": "view",
  "2×": 2,
  "4×": 4,
  "16×": 16,
};
const PIXELS_TO_DOUBLE = 200;

export function Viewer(props: Props) {
  const { recording, panning, runs, hue, focus, underlay } = props;
  const { signal, figure } = recording;
  const { window, zoom } = panning;
  const channels = useLanes(signal, props.wanted ?? limbs(signal, figure));
  const { lanes } = channels;
  const [scale, setScale] = useState("Fit all");

  // Kept as one element, so that a drag over it does not draw the signal again.
  const picture = useMemo(() => {
    const traces = { signal, lanes, centred: Boolean(figure), scale: SCALES[scale]! };
    const draw = (surface: Surface) => {
      const above = { ...surface, height: surface.height - RULER };
      underlay?.(above, lanes);
      drawTraces(above, traces, window);
      drawRuler(surface, window);
    };
    return <Canvas draw={draw} label="The signal" />;
  }, [signal, lanes, scale, window, underlay]);

  function turn(event: WheelEvent) {
    // A pinch comes as a wheel with Ctrl.
    if (!event.ctrlKey) return panByWheel(event, window, panning.moveTo);
    event.preventDefault();
    const about = timeUnder(event, event.currentTarget as Element, window);
    zoom(2 ** (-event.deltaY / PIXELS_TO_DOUBLE), about);
  }

  return (
    <div class="viewer">
      <div class="signal" style={{ "--lanes": lanes.length }} onWheel={turn}>
        <div class="frame">{picture}</div>
        {props.children}
      </div>
      <Scroller {...panning} runs={runs} hue={hue} />
      <div class="toolbar">
        {props.controls ?? <span class="spacer" />}
        <label class="field">
          <span>Scale</span>
          <select value={scale} onChange={(event) => setScale(event.currentTarget.value)}>
            {Object.keys(SCALES).map((name) => (
              <option value={name}>{name}</option>
            ))}
          </select>
        </label>
        <button aria-label="Zoom out" onClick={() => zoom(1 / 2, focus)}>
          −
        </button>
        <button aria-label="Zoom in" onClick={() => zoom(2, focus)}>
          +
        </button>
      </div>
      <Channels {...channels} />
    </div>
  );
}
