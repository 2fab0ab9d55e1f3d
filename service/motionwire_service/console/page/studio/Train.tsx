/** Train on the project's takes, and see how that does on takes that were held out. */

import { STUDIO } from "../generated";
import { useAttempt } from "../parts/attempt";
import { Empty, Notes, Problem } from "../parts/basics";
import { clock, counted } from "../wording";
import type { Open } from "./opening";
import { Progress } from "./Progress";
import { type Project, takesIn, trained } from "./project";
import { Results } from "./Results";

export function Train({ project, open }: { project: Project; open: Open }) {
  const { learning, report, models, stamp } = project;
  const { busy, problem, attempt } = useAttempt();
  const recordings = trained(project.recordings);
  const takes = takesIn(recordings);
  takes.delete(STUDIO.OTHER_MOTION);
  const hasModel = STUDIO.MODEL in models;
  const running = learning?.state === "running";
  if (!takes.size && !hasModel && !running) {
    return (
      <Empty title="There are no takes yet">
        <a href="#record">Record</a> some, and come back to train on them.
      </Empty>
    );
  }

  const people = new Set(recordings.flatMap(({ person }) => person?.toLowerCase() ?? [])).size;
  const facts = [
    counted(
      [...takes.values()].reduce((a, b) => a + b, 0),
      "take",
    ) + ` of ${counted(takes.size, "action")}`,
    people > 0 && (people === 1 ? "1 person" : `${people} people`),
    `${clock(recordings.reduce((sum, { seconds }) => sum + seconds, 0))} in all`,
  ];
  const waiting = project.recordings.length - recordings.length;
  const current = report?.stamp === stamp;
  const notes = [
    report && !current && "The takes have changed since this model was trained.",
    hasModel && !report && "This model has no held-out scores: train again for them.",
    waiting > 0 && `Left out until labelled in Record: ${counted(waiting, "recording")}.`,
  ];
  return (
    <div class="view">
      <div class="card stack">
        <div class="toolbar">
          <div class="spacer about">
            <h2 class="title">Train</h2>
            <p class="quiet">{facts.filter(Boolean).join(" · ")}</p>
          </div>
          <button
            class={current ? undefined : "primary"}
            disabled={running || Boolean(busy)}
            onClick={() => attempt("Starting…", () => project.change("/train"))}
          >
            {hasModel ? "Train again" : "Train"}
          </button>
          {hasModel && (
            <a class={current ? "button primary" : "button"} href="#try">
              Next: try it
            </a>
          )}
        </div>
        <Problem>{problem}</Problem>
        <Progress project={project} task="train" />
        {!running && <Notes notes={notes.filter((note) => typeof note === "string")} />}
      </div>
      {report && <Results {...{ report, project, open }} />}
    </div>
  );
}
