/** The sessions that devices are streaming, to this server or any other on its store. */

import type { ModelInfo, SessionInfo, Sessions } from "motionwire-client";
import { useState } from "preact/hooks";
import { Empty, Problem, StateBadge, Tags } from "../parts/basics";
import { usePolled } from "../parts/loading";
import { get } from "../server";
import { clock, counted } from "../wording";
import { Activity } from "./activity";
import { Follow } from "./Follow";

const LIST_EVERY_S = 2;

/** The tag is kept in the address, so that Back and a reload find the list as it was. */
function address(tag: string, session?: string): string {
  const query = new URLSearchParams({ ...(tag && { tag }), ...(session && { session }) });
  return `#watch?${query}`.replace(/\?$/, "");
}

export function Watch({ models, wishes }: { models: ModelInfo[]; wishes: URLSearchParams }) {
  const [session, tag] = [wishes.get("session"), wishes.get("tag") ?? ""];
  return (
    <div class="view">
      {session ? (
        <Follow key={session} session={session} models={models} back={address(tag)} />
      ) : (
        <List key={wishes} first={tag} />
      )}
    </div>
  );
}

interface Listing extends Sessions {
  /** The tag that these have. */
  tag: string;
  activities: Map<string, Activity>;
}

async function listing(tag: string, before?: Listing): Promise<Listing> {
  const page = await get<Sessions>("/v1/sessions", { tag: tag || undefined });
  const activities = new Map<string, Activity>();
  for (const { session, next, rate } of page.sessions) {
    const activity = before?.activities.get(session) ?? new Activity(next, rate);
    activity.reach(next);
    activities.set(session, activity);
  }
  return { ...page, tag, activities };
}

function List({ first }: { first: string }) {
  const [text, setText] = useState(first);
  const tag = text.trim().replace(/\s*[=:]\s*/, ":");
  const { value, problem } = usePolled<Listing>(
    (before) => listing(tag, before),
    () => LIST_EVERY_S,
    [tag],
  );

  // As it is typed: a list that changed when the field was left would move from under the click.
  function narrow(typed: string) {
    setText(typed);
    history.replaceState(null, "", address(typed.trim()));
  }

  return (
    <>
      <div class="toolbar">
        <label class="field">
          <span>Tag</span>
          <input
            type="search"
            placeholder="station:3"
            value={text}
            onInput={(event) => narrow(event.currentTarget.value)}
          />
        </label>
      </div>
      <Problem>{problem}</Problem>
      {value?.sessions.length === 0 && (
        <Empty title={value.tag ? "No session has this tag" : "Nothing is streaming"}>
          Sessions appear here as soon as a device starts one, with <code>motionwire stream</code>{" "}
          or a client library. Watching never disturbs them.
        </Empty>
      )}
      <ul class="sessions">
        {value?.sessions.map((info) => (
          <li key={info.session}>
            <a class="card" href={address(text.trim(), info.session)}>
              <Summary info={info} activity={value.activities.get(info.session)!} />
            </a>
          </li>
        ))}
      </ul>
      {value?.cursor && <p class="quiet">These are the newest. Give a tag to find an older one.</p>}
    </>
  );
}

function Summary({ info, activity }: { info: SessionInfo; activity: Activity }) {
  const state = info.ended ? "Ended" : activity.state;
  return (
    <>
      <span class="heading">
        <strong>{info.model}</strong>
        <StateBadge state={state} />
      </span>
      <span>
        {clock(info.next / info.rate)} of motion · {counted(info.segment_count, "segment")}
        {state === "Live" && info.label && ` · now ${info.label}`}
      </span>
      <span class="quiet">Began {new Date(info.created_at).toLocaleString()}</span>
      <Tags tags={info.tags} />
    </>
  );
}
