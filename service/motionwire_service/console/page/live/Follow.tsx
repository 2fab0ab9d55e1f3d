/** Follow one session that something else streams, through any outage. */

import { ConnectionFailed, type ModelInfo, type SessionInfo, watch } from "motionwire-client";
import { useEffect, useState } from "preact/hooks";
import type { Figure } from "../generated";
import { isCounter } from "../models/kinds";
import { Problem, Tags } from "../parts/basics";
import { BASE, explain, key, post } from "../server";
import { Dashboard, type State } from "./Dashboard";
import { History } from "./history";

interface Props {
  session: string;
  models: ModelInfo[];
  /** The address of the list. */
  back: string;
}

const RETRY_MS = 2000;

export function Follow({ session, models, back }: Props) {
  const [shown, setShown] = useState<{ history: History; info: SessionInfo }>();
  const [state, setState] = useState<State>("Starting");
  const [problem, setProblem] = useState<string>();

  async function follow(signal: AbortSignal) {
    const options = { frames: true, signal, token: key.get(), patience: Infinity };
    let history: History | undefined;
    let since = 0;
    for await (const { type, data } of watch(BASE, session, options)) {
      if (type === "session") {
        history ??= await blank(data, models);
        setShown({ history, info: data });
      }
      if (type === "session" || type === "end") history!.join(data.next);
      if (type === "frames") history!.addFrames((since = data.seq), data.frames, data.times);
      if (type === "update") history!.addUpdate(data, since);
      if (type === "segment") history!.addSegment(data);
      setState(type === "end" ? "Ended" : type === "reconnecting" ? "Reconnecting" : "Live");
    }
  }

  /** `watch` waits only for a server that it has reached, and this one may be away from the first. */
  function begin(signal: AbortSignal) {
    follow(signal).catch((failure) => {
      if (failure instanceof ConnectionFailed) {
        setState("Reconnecting");
        setTimeout(begin, RETRY_MS, signal);
      } else {
        setState("Failed");
        setProblem(explain(failure));
      }
    });
  }
  useEffect(() => {
    const watching = new AbortController();
    begin(watching.signal);
    return () => watching.abort();
  }, []);

  const empty = shown && !shown.history.signal.end && state === "Ended";
  return (
    <>
      <div class="toolbar">
        <a class="button" href={back}>
          ‹ All sessions
        </a>
        {shown && <Tags tags={shown.info.tags} />}
      </div>
      <Problem>
        {problem ?? (!shown && state === "Reconnecting" && "Waiting for the server to come back.")}
      </Problem>
      {shown && (
        <Dashboard history={shown.history} state={state} title={`A session of ${shown.info.model}`}>
          {empty && (
            <div class="prompt">
              <h3>This session has ended</h3>
              <p>Its segments are kept, but not its motion.</p>
            </div>
          )}
        </Dashboard>
      )}
    </>
  );
}

async function blank(info: SessionInfo, models: ModelInfo[]): Promise<History> {
  const { channels, layout, rate } = info;
  const figure = await post<Figure | null>("/console/api/figure", { channels, layout });
  const model = models.find(({ name }) => name === info.model);
  const actions = [...new Set([...(model?.classes ?? []), ...Object.keys(info.counts)])];
  const counting = Boolean(model && isCounter(model));
  return new History({ actions, channels, rate, figure, counting });
}
