/** The project's recordings, by action. */

import { useMemo, useState } from "preact/hooks";
import { type Listed, type RecordingWish, STUDIO } from "../generated";
import type { Attempt } from "../parts/attempt";
import { Action } from "../parts/basics";
import { counted } from "../wording";
import { Faults } from "./Faults";
import type { Plan } from "./plans";
import { actionsIn, type Project, titleOf, trained } from "./project";
import { TakeCard } from "./TakeCard";

interface Props {
  project: Project;
  attempt: Attempt;
  open: (id: string) => void;
  /** Only while a recording can begin. */
  record?: (plan: Plan, wish?: Partial<RecordingWish>) => void;
}

const FIRST_CARDS = 12;
const MORE_CARDS = 120;

export function Takes(props: Props) {
  const { project, attempt } = props;
  const { recordings, unreadable, actions } = project;
  const groups = useMemo(() => grouped(project), [recordings, actions]);
  const simulated = recordings.filter((each) => each.simulated && each.can_delete);
  const clear = () =>
    attempt("Deleting…", () => project.change("/delete", { ids: simulated.map(({ id }) => id) }));
  if (!recordings.length && !unreadable.length) return null;
  return (
    <div class="card stack">
      <div class="heading">
        <h2>Takes</h2>
        {simulated.length > 0 && (
          <button class="small" onClick={clear}>
            Delete the {counted(simulated.length, "simulated take")}
          </button>
        )}
      </div>
      <Faults {...{ project, attempt }} />
      {groups.map((group) => (
        <Row key={group.action ?? `/${group.title}`} {...props} {...group} />
      ))}
    </div>
  );
}

interface Group {
  title: string;
  /** Where all of them are of one. */
  action?: string;
  listed: Listed[];
}

function grouped({ actions, recordings }: Project): Group[] {
  const names = [...actions.map(({ name }) => name), STUDIO.OTHER_MOTION];
  const byAction = new Map(names.map((name) => [name, [] as Listed[]]));
  const mixed: Listed[] = [];
  for (const each of trained(recordings)) {
    const [first = STUDIO.OTHER_MOTION, second] = actionsIn(each);
    (second ? mixed : byAction.get(first)!).push(each);
  }
  return [
    { title: "Waiting for labels", listed: recordings.filter(({ waiting }) => waiting) },
    ...[...byAction].map(([action, listed]) => ({ title: titleOf(action), action, listed })),
    { title: "Several actions", listed: mixed },
  ].filter(({ listed }) => listed.length);
}

function Row({ title, action, listed, project, attempt, open, record }: Props & Group) {
  const [count, setCount] = useState(FIRST_CARDS);
  const one = action === undefined ? undefined : { [action]: 1 };
  return (
    <div class="takes" role="group" aria-label={title}>
      <div class="toolbar">
        <h3>{action ? <Action label={action} hue={project.hue} /> : title}</h3>
        <span class="spacer quiet">{counted(listed.length, "recording")}</span>
        {listed.length > count && (
          <button class="small" onClick={() => setCount(count + MORE_CARDS)}>
            Show more
          </button>
        )}
        {one && (
          <button class="small" disabled={!record} onClick={() => record!(one)}>
            Record another
          </button>
        )}
      </div>
      <ul class={one ? undefined : "long"}>
        {listed.slice(-count).map((each) => (
          <TakeCard key={each.id} listed={each} {...{ project, attempt, open }}>
            {one && each.can_delete && each.intervals.length < 2 && (
              <button
                class="link"
                disabled={!record}
                onClick={() => record!(one, { replacing: each.id })}
              >
                Redo
              </button>
            )}
          </TakeCard>
        ))}
      </ul>
    </div>
  );
}
