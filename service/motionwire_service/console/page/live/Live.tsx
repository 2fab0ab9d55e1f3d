/** Stream a source to a model from this page. */

import { connect, type ModelInfo, type Stream } from "motionwire-client";
import { useMemo, useRef, useState } from "preact/hooks";
import { isBuiltIn, isCounter } from "../models/kinds";
import { Choice, Empty, ModelPicker, Problem } from "../parts/basics";
import { DropTarget, FileButton } from "../parts/files";
import { type Reading, ReadingOptions } from "../parts/ReadingOptions";
import { access, BASE, explain } from "../server";
import { Dashboard, type State } from "./Dashboard";
import { History } from "./history";
import { PhoneLink } from "./PhoneLink";
import { fileSource, type Outlet, simulator, type Source } from "./playback";
import { sensors } from "./sensors";

const KINDS = ["Simulator", "File", "Phone"] as const;
const SPEEDS = [0.5, 1, 4, 16];

export function Live({ models, wishes }: { models: ModelInfo[]; wishes: URLSearchParams }) {
  const [name, setName] = useState(wishes.get("model"));
  const [kind, setKind] = useState(KINDS.find((k) => k === wishes.get("source")) ?? "Simulator");
  const [files, setFiles] = useState<File[]>();
  const [reading, setReading] = useState<Reading>({});
  const speed = useRef(1);
  const { shown, state, problem, start, stop, clear } = useRun();
  const model = models.find((m) => m.name === name) ?? models.find((m) => m.layout) ?? models[0];
  const idle = useMemo(
    () => model && new History(model.classes, model.channels, model.rate, null, isCounter(model)),
    [model?.version],
  );
  if (!model) {
    return (
      <Empty title="No stream model is being served">
        Train one on labelled recordings with <code>motionwire train</code>. It appears here by
        itself.
      </Empty>
    );
  }

  const busy = ["Starting", "Live", "Reconnecting"].includes(state);
  const pace = () => speed.current;
  const playFile = (chosen: File[]) => {
    setKind("File");
    setFiles(chosen);
    start(model, () => fileSource(chosen, reading, model, pace));
  };
  const begin = {
    Simulator: () => start(model, () => simulator(model, pace)),
    File: () => playFile(files!),
    Phone: () => start(model, () => sensors(model)),
  }[kind];
  const prompt = {
    Simulator: (
      <div class="prompt">
        <h3>Press Start to see a simulated person</h3>
        <p>
          {isCounter(model)
            ? "They do sets of eight squats or raises, with a rest after each."
            : "They punch, raise, squat, walk and wave: the five actions that the demo's models know."}
        </p>
      </div>
    ),
    File: (
      <div class="prompt">
        <h3>Drop a recording here</h3>
        <p>It plays to the model at its own pace, as if it came from a device.</p>
      </div>
    ),
    Phone: <PhoneLink model={model.name} />,
  }[kind];

  return (
    <DropTarget take={playFile}>
      <div class="toolbar">
        <ModelPicker
          models={models}
          chosen={model}
          disabled={busy}
          choose={(chosen) => (setName(chosen), clear())}
        />
        <Choice
          name="Source"
          options={KINDS}
          chosen={kind}
          disabled={busy}
          choose={(chosen) => (setKind(chosen), clear())}
        />
        {kind !== "Phone" && (
          <label class="field">
            <span>Speed</span>
            <select
              value={speed.current}
              onChange={(e) => (speed.current = +e.currentTarget.value)}
            >
              {SPEEDS.map((times) => (
                <option value={times}>{times}×</option>
              ))}
            </select>
          </label>
        )}
        <span class="spacer" />
        {kind === "File" && (
          <FileButton take={playFile} multiple primary={!files}>
            Choose a file
          </FileButton>
        )}
        {(kind !== "File" || files) && (
          <button class={busy ? "go" : "go primary"} onClick={busy ? stop : begin}>
            {busy ? "Stop" : "Start"}
          </button>
        )}
      </div>
      {kind === "File" && <ReadingOptions reading={reading} change={setReading} />}
      <Problem>{problem}</Problem>
      {state === "Starting" && isBuiltIn(model) && (
        <p class="quiet">The first count after an install can take a minute to start.</p>
      )}
      <Dashboard history={shown?.history ?? idle!} state={state} title={shown?.title ?? kind}>
        {!shown && prompt}
      </Dashboard>
    </DropTarget>
  );
}

interface Run {
  state: State;
  shown?: { history: History; title: string };
  problem?: string;
}

/** One session at a time. A newer one takes the screen, and the older ends out of sight. */
function useRun() {
  const [run, setRun] = useState<Run>({ state: "Ready" });
  const current = useRef<AbortController | undefined>(undefined);

  async function start(model: ModelInfo, open: () => Promise<Source>) {
    current.current?.abort();
    const mine = (current.current = new AbortController());
    const show = (change: Partial<Run>) =>
      current.current === mine && setRun((before) => ({ ...before, ...change }));
    setRun({ state: "Starting" });
    let stream: Stream | undefined;
    try {
      const source = await open();
      if (mine.signal.aborted) return show({ state: "Ready" });
      const tags = { source: "console" };
      stream = await connect(BASE, { model: model.name, tags, ...source.options, ...access });
      // With no server to settle the session, Stop would wait out the client's whole patience.
      mine.signal.addEventListener(
        "abort",
        () => stream!.status === "reconnecting" && stream!.close(),
      );
      const { channels, rate } = source.options;
      const history = new History(
        stream.ready.actions,
        channels,
        rate,
        source.figure,
        isCounter(model),
      );
      history.note(source.notes);
      stream.on("update", (update) => history.addUpdate(update));
      stream.on("segment", (segment) => history.addSegment(segment));
      stream.on("status", (status) => {
        if (status === "open") show({ state: "Live" });
        if (status === "reconnecting") show({ state: "Reconnecting" });
      });
      stream.on("error", () => mine.abort());
      show({ state: "Live", shown: { history, title: source.title } });
      await source.play(outlet(stream, history), mine.signal);
      history.note((await stream.end()).notices);
      show({ state: "Ended" });
    } catch (failure) {
      stream?.close();
      const abandoned = mine.signal.aborted && stream?.status === "ended" && !stream.summary;
      show({
        state: "Failed",
        problem: abandoned
          ? "Stopped while the server was away, so the last frames were not recognised."
          : explain(failure),
      });
    }
  }

  const clear = () => setRun({ state: "Ready" });
  return { ...run, start, clear, stop: () => current.current?.abort() };
}

function outlet(stream: Stream, history: History): Outlet {
  return {
    frames(rows, times) {
      stream.send(rows, times);
      history.addSent(rows);
    },
    truth(intervals) {
      const { head } = history;
      for (const { label, start, end } of intervals) {
        history.truth.push({ label, start: head + start, end: head + end });
      }
    },
    room: () => stream.room(),
  };
}
