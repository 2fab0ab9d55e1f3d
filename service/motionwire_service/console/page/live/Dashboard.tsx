/** One session as it happens. Live and Watch both show it. */

import type { ComponentChildren } from "preact";
import { useEffect, useReducer, useState } from "preact/hooks";
import { Fact, Notes, StateBadge } from "../parts/basics";
import { clock, hertz } from "../wording";
import { Now, Posterior } from "./Actions";
import { Finished } from "./Finished";
import type { History } from "./history";
import { Scene } from "./Scene";
import { Timeline } from "./Timeline";
import { CurrentSet, Repetitions } from "./Workout";

/** That of the connection. While it is Live, the history says whether frames are coming. */
export type State = "Ready" | "Starting" | "Live" | "Reconnecting" | "Ended" | "Failed";

interface Props {
  history: History;
  state: State;
  /** Where the motion comes from. */
  title: string;
  /** Where the user may say that the model was wrong. It gets the time that they point to. */
  mark?: (time: number) => void;
  /** Shown in place of the motion. */
  children?: ComponentChildren;
}

/** Text that changed faster could not be read. The pictures move at the screen's own rate. */
const TEXT_EVERY_MS = 100;

export function Dashboard({ history, state, title, mark, children }: Props) {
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
        <Timeline {...{ history, moving, pinned, pin, mark }} />
        <Finished key={history} {...{ history, title, mark }} show={(time) => pin(time - 1)} />
      </div>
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
