/** Follow a session that a device is streaming, to this server or any other on its store. */

import { type ModelInfo, type SessionInfo, type Sessions, watch } from "motionwire-client";
import { useEffect, useState } from "preact/hooks";
import type { Figure } from "../generated";
import { isCounter } from "../models/kinds";
import { Empty, Problem } from "../parts/basics";
import { usePolled } from "../parts/loading";
import { access, BASE, explain, get, post } from "../server";
import { clock, counted } from "../wording";
import { Dashboard, type State } from "./Dashboard";
import { History } from "./history";

interface Props {
  models: ModelInfo[];
  wishes: URLSearchParams;
  active: boolean;
}

const LIST_EVERY_S = 2;
/** A session that has stored nothing for this long is not called live. */
const IDLE_MS = 20_000;

export function Watch({ models, wishes, active }: Props) {
  const session = wishes.get("session");
  if (!active) return null;
  return (
    <div class="view">
      {session ? <Follow key={session} session={session} models={models} /> : <List />}
    </div>
  );
}

function List() {
  const [tag, setTag] = useState("");
  const filter = (text: string) => setTag(text.trim().replace(/\s*[=:]\s*/, ":"));
  return (
    <>
      <div class="toolbar">
        <label class="field">
          <span>Tag</span>
          <input placeholder="station:3" onChange={(event) => filter(event.currentTarget.value)} />
        </label>
      </div>
      <Table key={tag} tag={tag || undefined} />
    </>
  );
}

function Table({ tag }: { tag?: string }) {
  const load = () => get<Sessions>("/v1/sessions", { tag });
  const { value, problem } = usePolled(load, LIST_EVERY_S, true);
  return (
    <>
      <Problem>{problem}</Problem>
      {value?.sessions.length === 0 && (
        <Empty title={tag ? "No session has this tag" : "Nothing is streaming"}>
          Sessions appear here as soon as a device starts one, with <code>motionwire stream</code>{" "}
          or a client library. Watching never disturbs them.
        </Empty>
      )}
      <ul class="sessions">
        {value?.sessions.map((info) => (
          <Row key={info.session} info={info} />
        ))}
      </ul>
      {value?.cursor && <p class="quiet">These are the newest. Give a tag to find an older one.</p>}
    </>
  );
}

function Row({ info }: { info: SessionInfo }) {
  const fresh = Date.now() - Date.parse(info.updated_at) < IDLE_MS;
  const state = info.ended ? "Ended" : fresh ? "Live" : "Idle";
  return (
    <li>
      <a class="card" href={`#watch?session=${encodeURIComponent(info.session)}`}>
        <span class="heading">
          <strong>{info.model}</strong>
          <span class={`state ${state.toLowerCase()}`}>{state}</span>
        </span>
        <span>
          {clock(info.next / info.rate)} · {counted(info.segment_count, "segment")}
          {state === "Live" && info.label && ` · now ${info.label}`}
        </span>
        <span class="quiet">Began {new Date(info.created_at).toLocaleString()}</span>
        <Tags tags={info.tags} />
      </a>
    </li>
  );
}

function Tags({ tags }: { tags: Record<string, string> }) {
  return (
    <span class="chips">
      {Object.entries(tags).map(([name, value]) => (
        <span>
          {name}: {value}
        </span>
      ))}
    </span>
  );
}

function Follow({ session, models }: { session: string; models: ModelInfo[] }) {
  const [shown, setShown] = useState<{ history: History; info: SessionInfo }>();
  const [state, setState] = useState<State>("Starting");
  const [problem, setProblem] = useState<string>();

  async function follow(signal: AbortSignal) {
    let history: History | undefined;
    let since = 0;
    let idle: number | undefined;
    for await (const { type, data } of watch(BASE, session, { frames: true, signal, ...access })) {
      if (type === "session") {
        history ??= await blank(data, models);
        setShown({ history, info: data });
      }
      if (type === "session" || type === "end") history!.reach(data.next);
      if (type === "frames") history!.addFrames((since = data.seq), data.frames);
      if (type === "update") history!.addUpdate(data, since);
      if (type === "segment") history!.addSegment(data);
      const state = type === "end" ? "Ended" : type === "reconnecting" ? "Reconnecting" : "Live";
      setState(state);
      clearTimeout(idle);
      if (state === "Live") idle = setTimeout(() => setState("Idle"), IDLE_MS);
    }
  }
  useEffect(() => {
    const watching = new AbortController();
    follow(watching.signal).catch((failure) => {
      setProblem(explain(failure));
      setState("Failed");
    });
    return () => watching.abort();
  }, []);

  const empty = shown && !shown.history.signal.end && state === "Ended";
  return (
    <>
      <div class="toolbar">
        <a class="button" href="#watch">
          ‹ All sessions
        </a>
        {shown && <Tags tags={shown.info.tags} />}
      </div>
      <Problem>{problem}</Problem>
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
  const actions = new Set([...(model?.classes ?? []), ...Object.keys(info.counts)]);
  return new History([...actions], channels, rate, figure, Boolean(model && isCounter(model)));
}
