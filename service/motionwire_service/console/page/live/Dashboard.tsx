/** One session as it happens. Live and Watch both show it. */

import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useReducer } from "preact/hooks";
import { drawSkeleton } from "../draw/skeleton";
import type { Surface } from "../draw/surface";
import { drawRuler, drawTracks, GAP, RULER, type Track } from "../draw/timeline";
import { drawTraces, lanesOf, limbs } from "../draw/traces";
import { Action, Bar, Fact, Notes } from "../parts/basics";
import { Canvas } from "../parts/Canvas";
import { clock, hertz, percent } from "../wording";
import { type History, TIMELINE_S, TRACES_S } from "./history";
import { CurrentSet, Repetitions, Sets } from "./Workout";

export type State = "Ready" | "Starting" | "Live" | "Idle" | "Reconnecting" | "Ended" | "Failed";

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
const ROWS = 8;

export function Dashboard({ history, state, title, children }: Props) {
  const moving = state === "Live" || state === "Reconnecting";
  const [, refresh] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    const timer = moving ? setInterval(refresh, TEXT_EVERY_MS) : undefined;
    return () => clearInterval(timer);
  }, [moving]);
  const [Current, Details, Finished] = history.counting
    ? [CurrentSet, Repetitions, Sets]
    : [Now, Posterior, Latest];

  return (
    <>
      <Notes notes={history.notices} />
      <div class="dashboard">
        <div class="card stage">
          <div class="heading">
            <h2>{title}</h2>
            <span class={`state ${state.toLowerCase()}`} role="status">
              {state}
            </span>
          </div>
          <div class="scene">{children || <Scene history={history} moving={moving} />}</div>
          <Facts history={history} />
        </div>
        <div class="card now">
          <Current history={history} ended={state === "Ended"} />
          <Details history={history} />
        </div>
        <Timeline history={history} moving={moving} />
        <Finished history={history} />
      </div>
    </>
  );
}

function Scene({ history, moving }: { history: History; moving: boolean }) {
  const { signal, figure, hue } = history;
  const lanes = useMemo(() => lanesOf(signal, limbs(signal, figure)), [signal]);
  const traces = (surface: Surface) => {
    const to = history.cursor(moving);
    drawTraces(surface, signal, lanes, { from: to - TRACES_S * signal.rate, to }, Boolean(figure));
  };
  const skeleton = (surface: Surface) => {
    const label = history.update?.label;
    const colour = label ? hue(label) : surface.theme.quiet;
    drawSkeleton(surface, signal, figure!, history.cursor(moving), colour);
  };
  return (
    <>
      {figure && (
        <div class="frame">
          <Canvas draw={skeleton} moving={moving} label="The skeleton" />
        </div>
      )}
      <div class="frame">
        <Canvas draw={traces} moving={moving} label="The signal" />
      </div>
    </>
  );
}

function Facts({ history }: { history: History }) {
  const { latency, signal, head } = history;
  return (
    <dl class="facts">
      <Fact name="Time">{clock(head / signal.rate)}</Fact>
      <Fact name="Rate">{hertz(signal.rate)}</Fact>
      <Fact name={history.counting ? "Repetitions" : "Segments"}>{history.segmentCount}</Fact>
      {latency !== undefined && (
        <Fact name="Latency">{latency.toFixed(latency < 10 ? 1 : 0)} ms</Fact>
      )}
    </dl>
  );
}

function Now({ history, ended }: { history: History; ended: boolean }) {
  const update = ended ? undefined : history.update;
  const acting = update?.label ? update : undefined;
  const colour = acting && history.hue(acting.label!);
  return (
    <>
      <h2>Now</h2>
      <div class="verdict">
        <strong class={acting ? undefined : "quiet"} title={acting?.label ?? undefined}>
          {acting?.label ?? "No action"}
        </strong>
        {acting && (
          <span>
            <b>{percent(acting.confidence)}</b> confidence
          </span>
        )}
      </div>
      <Bar share={acting?.progress ?? 0} colour={colour} />
      <p class="under quiet">
        <span>
          {acting && `${percent(acting.progress)} through · ${acting.elapsed.toFixed(1)} s`}
        </span>
        <span>{acting && `stage ${acting.stage} · Z${acting.primitive}`}</span>
      </p>
    </>
  );
}

function Posterior({ history: { actions, update, counts, hue } }: { history: History }) {
  const shares = new Map(Object.entries(update?.posterior ?? {}));
  return (
    <div class="scroll" tabindex={actions.length > ROWS ? 0 : undefined}>
      <table class="shares" aria-label="Actions">
        <thead>
          <tr>
            <th>Action</th>
            <th colspan={2}>Posterior</th>
            <th class="number">Count</th>
          </tr>
        </thead>
        <tbody>
          {actions.map((label) => (
            <tr>
              <td>
                <Action label={label} hue={hue} />
              </td>
              <td class="wide">
                <Bar share={shares.get(label) ?? 0} colour={hue(label)} />
              </td>
              <td class="number quiet">{percent(shares.get(label) ?? 0)}</td>
              <td class="number strong">{counts.get(label) ?? 0}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Timeline({ history, moving }: { history: History; moving: boolean }) {
  const { rate } = history.signal;
  const tracks: (Track & { name: string })[] = [
    { name: "Final", runs: history.final, height: 38 },
    { name: "Live", runs: history.live, height: 22 },
  ];
  if (!history.counting) {
    tracks.push({ name: "Z", runs: history.primitives, height: 18, primitives: true });
  }
  if (history.truth.length) tracks.push({ name: "Truth", runs: history.truth, height: 22 });
  const draw = (surface: Surface) => {
    // A narrow screen shows less time, so that names still fit.
    const frames = rate * Math.min(TIMELINE_S, surface.width / 38);
    const now = history.cursor(moving);
    const window = { from: Math.max(0, now - frames), to: Math.max(frames, now) };
    drawTracks(surface, tracks, window, now, history.hue);
    drawRuler(surface, window, rate);
  };
  const height = tracks.reduce((sum, track) => sum + track.height + GAP, RULER - GAP);
  return (
    <div class="card timeline">
      <h2>Timeline</h2>
      <div class="tracks">
        <div aria-hidden="true">
          {tracks.map(({ name, height }) => (
            <div style={{ lineHeight: `${height}px`, marginBottom: `${GAP}px` }}>{name}</div>
          ))}
        </div>
        <div class="frame" style={{ height: `${height}px` }}>
          <Canvas draw={draw} moving={moving} label="Final segments, live labels and primitives" />
        </div>
      </div>
    </div>
  );
}

function Latest({ history: { final, hue, signal } }: { history: History }) {
  return (
    <div class="card latest">
      <table aria-label="Latest segments">
        <thead>
          <tr>
            <th class="wide">Latest segments</th>
            <th class="number">Start</th>
            <th class="number">Length</th>
            <th class="number">Confidence</th>
          </tr>
        </thead>
        <tbody>
          {final
            .slice(-5)
            .reverse()
            .map(({ index, label, start, end, confidence }) => (
              <tr key={index}>
                <td>
                  <Action label={label} hue={hue} />
                </td>
                <td class="number">{clock(start / signal.rate, 1)}</td>
                <td class="number">{((end - start) / signal.rate).toFixed(1)} s</td>
                <td class="number">{percent(confidence)}</td>
              </tr>
            ))}
        </tbody>
      </table>
      {!final.length && <p class="quiet">An action appears here once its boundaries are final.</p>}
    </div>
  );
}
