/** The source's motion, under the prompts or the button that begins them. */

import { Scene } from "../live/Scene";
import type { Attempt } from "../parts/attempt";
import { StateBadge } from "../parts/basics";
import { clock, counted } from "../wording";
import type { Feed } from "./feed";
import { PhoneCode } from "./PhoneCode";
import { oneOfEach, type Plan, secondsOf, sizeOf } from "./plans";
import { type Project, trained } from "./project";
import { Prompter } from "./Prompter";

interface Props {
  project: Project;
  feed?: Feed;
  active: boolean;
  attempt: Attempt;
  /** With nothing due, it offers one more take of each action. */
  due?: Plan;
  /** Only while a recording can begin. */
  record?: (plan: Plan) => void;
}

const MOST_LISTED = 6;

export function Stage({ project, feed, active, attempt, due, record }: Props) {
  const { history, prompt } = feed ?? {};
  const state = history?.activity.state ?? (feed?.state === "ended" ? "Ended" : undefined);
  const press = (button: string) =>
    attempt("Sending…", () => project.change("/record/press", { button }));
  const hasTakes = trained(project.recordings).some(({ intervals }) => intervals.length);
  const trainNext = hasTakes && (!due || !history);
  const plan = due ?? oneOfEach(project.actions);

  return (
    <div class="card stage">
      <div class="heading">
        <h2>{feed?.title || "Prompts"}</h2>
        {state && <StateBadge state={state} role="status" />}
      </div>
      {prompt && <Prompter {...{ prompt, active, press }} hue={project.hue} />}
      {history ? (
        <Scene key={history} history={history} moving={state === "Live"} />
      ) : (
        <div class="scene">
          {feed?.links.length ? (
            <PhoneCode links={feed.links} />
          ) : (
            <NextStep {...{ project, feed, hasTakes }} />
          )}
        </div>
      )}
      {!prompt && (
        <div class="toolbar starting">
          <label class="field">
            <span>Person</span>
            <input
              maxlength={100}
              value={project.person}
              onInput={({ currentTarget }) => project.setPerson(currentTarget.value)}
            />
          </label>
          <span class="spacer quiet">{project.actions.length > 0 && inWords(plan, project)}</span>
          <button
            class={due && !trainNext ? "primary" : undefined}
            disabled={!record || !project.actions.length}
            onClick={() => record!(plan)}
          >
            Record {project.actions.length > 0 && counted(sizeOf(plan), "take")}
          </button>
          {hasTakes && (
            <a class={trainNext ? "button primary" : "button"} href="#train">
              Next: train
            </a>
          )}
        </div>
      )}
    </div>
  );
}

function inWords(plan: Plan, project: Project): string {
  const parts = Object.entries(plan).map(([name, count]) => `${count} ${name || "other motion"}`);
  const time = clock(secondsOf(plan, project));
  return parts.length > MOST_LISTED ? `About ${time}` : `${parts.join(", ")}: about ${time}`;
}

type Standing = Pick<Props, "project" | "feed"> & { hasTakes: boolean };

function nextStep({ project, feed, hasTakes }: Standing): [title: string, text: string] {
  if (feed?.state === "waiting") {
    return [`Waiting for ${feed.title}`, "Its motion shows here with its first frames."];
  }
  if (hasTakes) return ["Train, or add more takes", "Connect a source to record, or drop files."];
  if (project.actions.length) {
    return ["Connect a source", "Each take is then prompted, trimmed and saved as you go."];
  }
  return [
    "Name the actions to recognise",
    "Then connect a source. With none at hand, try the simulator.",
  ];
}

function NextStep(standing: Standing) {
  const [title, text] = nextStep(standing);
  return (
    <div class="prompt">
      <h3>{title}</h3>
      <p>{text}</p>
      <p>
        Everything is kept in <code>{standing.project.folder}</code>
      </p>
    </div>
  );
}
