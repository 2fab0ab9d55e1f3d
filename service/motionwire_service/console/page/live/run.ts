/** A session that this page streams. */

import { connect, type ModelInfo, type Stream } from "motionwire-client";
import { useEffect, useRef, useState } from "preact/hooks";
import { isCounter } from "../models/kinds";
import { BASE, explain, key } from "../server";
import type { State } from "./Dashboard";
import { History } from "./history";
import type { Outlet, Source } from "./playback";

type Streamed = Pick<ModelInfo, "name" | "settings">;

interface Run {
  state: State;
  /** The model's name, once that is settled. */
  model?: string;
  shown?: { history: History; title: string };
  problem?: string;
}

/** One session at a time. A newer one takes the screen, and the older ends out of sight. */
export function useRun() {
  const [run, setRun] = useState<Run>({ state: "Ready" });
  const current = useRef<AbortController | undefined>(undefined);
  const stop = () => current.current?.abort();
  useEffect(() => stop, []);

  async function start(open: () => Promise<{ model: Streamed; source: Source }>) {
    stop();
    const mine = (current.current = new AbortController());
    const show = (change: Partial<Run>) =>
      current.current === mine && setRun((before) => ({ ...before, ...change }));
    // Only the key that opened a session can end it.
    const token = key.get();
    setRun({ state: "Starting" });
    let stream: Stream | undefined;
    try {
      const { model, source } = await open();
      if (mine.signal.aborted) return show({ state: "Ready" });
      show({ model: model.name });
      const tags = { source: "console" };
      stream = await connect(BASE, { model: model.name, tags, token, ...source.options });
      // With no server to settle the session, Stop would wait out the client's whole patience.
      mine.signal.addEventListener(
        "abort",
        () => stream!.status === "reconnecting" && stream!.close(),
      );
      const history = historyOf(stream, model, source);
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

  const busy = ["Starting", "Live", "Reconnecting"].includes(run.state);
  return { ...run, busy, start, stop, clear: () => setRun({ state: "Ready" }) };
}

function historyOf(stream: Stream, model: Streamed, { options, figure, notes }: Source): History {
  const { actions } = stream.ready;
  const history = new History({ ...options, actions, figure, counting: isCounter(model) });
  history.note(notes);
  history.activity.hear(); // the source has just opened
  stream.on("update", (update) => history.addUpdate(update));
  stream.on("segment", (segment) => history.addSegment(segment));
  return history;
}

function outlet(stream: Stream, history: History): Outlet {
  return {
    frames(rows, times) {
      stream.send(rows, times);
      history.addSent(rows, times);
    },
    truth: (intervals) => history.expect(intervals),
    room: () => stream.room(),
  };
}
