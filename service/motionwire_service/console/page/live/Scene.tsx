/** The latest motion of a stream: its figure, if it has one, and its traces. */

import { limbs } from "../draw/lanes";
import { drawSkeleton } from "../draw/skeleton";
import type { Surface } from "../draw/surface";
import { drawTraces } from "../draw/traces";
import { Canvas } from "../parts/Canvas";
import { Channels, useLanes } from "../viewer/Channels";
import { type History, TRACES_S } from "./history";

interface Props {
  history: History;
  moving: boolean;
  /** The label that colours the figure. */
  live?: string | null;
}

export function Scene({ history, moving, live }: Props) {
  const { signal, figure, hue } = history;
  const channels = useLanes(signal, limbs(signal, figure));
  const traces = (surface: Surface) => {
    const to = history.cursor(moving);
    const drawn = { signal, lanes: channels.lanes, centred: Boolean(figure), scale: 1 };
    drawTraces(surface, drawn, { from: to - TRACES_S, to });
  };
  const skeleton = (surface: Surface) => {
    const frame = signal.frameAt(history.cursor(moving));
    drawSkeleton(surface, signal, figure!, frame, live ? hue(live) : surface.theme.quiet);
  };
  return (
    <>
      <div class="scene">
        {figure && (
          <div class="frame">
            <Canvas draw={skeleton} moving={moving} label="The skeleton" />
          </div>
        )}
        <div class="frame" style={{ "--lanes": channels.lanes.length }}>
          <Canvas draw={traces} moving={moving} label="The signal" />
        </div>
      </div>
      <Channels {...channels} />
    </>
  );
}
