/** One session as it happens. Live and Watch both show it. */

import type { ComponentChildren } from "preact";
import { useEffect, useReducer, useState } from "preact/hooks";
import { limbs } from "../draw/lanes";
import { drawSkeleton } from "../draw/skeleton";
import type { Surface } from "../draw/surface";
import { drawTraces } from "../draw/traces";
import { Fact, Notes, StateBadge } from "../parts/basics";
import { Canvas } from "../parts/Canvas";
import { Channels, useLanes } from "../viewer/Channels";
import { clock, hertz } from "../wording";
import { Now, Posterior } from "./Actions";
import { Finished } from "./Finished";
import { type History, TRACES_S } from "./history";
import { Timeline } from "./Timeline";
import { CurrentSet, Repetitions } from "./Workout";

/** That of the connection. While it is Live, the history says whether frames are coming. */
export type State = "Ready" | "Starting" | "Live" | "Reconnecting" | "Ended" | "Failed";

interface Props {
  history: History;
  state: State;
  /** Where the motion comes from. */
  title: string;
  /** Shown in place of the motion. */
  children?: ComponentChildren;
}

/** Text that changed faster could not be read. The pictures move at the screen's own rate. */
const TEXT_EVERY_MS = 100;

export function Dashboard({ history, state, title, children }: Props) {
  const running = state === "Live" || state === "Reconnecting";
  const [, refresh] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    const timer = running ? setInterval(refresh, TEXT_EVERY_MS) : undefined;
    return () => clearInterval(timer);
  }, [running]);
  /** The time at the timeline's left, while it is scrolled back. */
  const [pinned, pin] = useState<number>();
  useEffect(() => pin(undefined), [history, history.began]);

  const shown = state === "Live" ? history.activity.state : state;
  const moving = running && history.activity.state === "Live";
  // A label says what is happening now, so none outlives its frames or its connection.
  const update = shown === "Live" ? history.update : undefined;
  const silence = shown !== "Live" && running ? "No signal" : undefined;

  return (
    <>
      <Notes notes={history.notices} />
      <div class="dashboard">
        <div class="card stage">
          <div class="heading">
            <h2>{title}</h2>
            <StateBadge state={shown} role="status" />
          </div>
          {children ? (
            <div class="scene">{children}</div>
          ) : (
            <Scene key={history} {...{ history, moving }} live={update?.label} />
          )}
          <Facts history={history} />
        </div>
        <div class="card now">
          {history.counting ? (
            <>
              <CurrentSet {...{ history, update }} over={state === "Ended" ? "Done" : silence} />
              <Repetitions history={history} />
            </>
          ) : (
            <>
              <Now {...{ history, update, silence }} />
              <Posterior {...{ history, update }} />
            </>
          )}
        </div>
        <Timeline {...{ history, moving, pinned, pin }} />
        <Finished key={history} {...{ history, title }} show={(time) => pin(time - 1)} />
      </div>
    </>
  );
}

interface SceneProps {
  history: History;
  moving: boolean;
  /** The label that colours the figure. */
  live?: string | null;
}

function Scene({ history, moving, live }: SceneProps) {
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

function Facts({ history }: { history: History }) {
  const { latency, signal, now, counting, segments } = history;
  return (
    <dl class="facts">
      <Fact name="Time">{clock(now)}</Fact>
      <Fact name="Rate">{hertz(signal.rate)}</Fact>
      <Fact name={counting ? "Repetitions" : "Segments"}>{segments.length}</Fact>
      {latency !== undefined && (
        <Fact name="Latency">{latency.toFixed(latency < 10 ? 1 : 0)} ms</Fact>
      )}
    </dl>
  );
}
