/** The latest training or adapting: its bar and Cancel, or how it ended. */

import type { Learning } from "../generated";
import { useAttempt } from "../parts/attempt";
import { Notes, Problem } from "../parts/basics";
import { percent } from "../wording";
import type { Project } from "./project";

export function Progress({ project, task }: { project: Project; task: Learning["task"] }) {
  const { learning } = project;
  const { busy, problem, attempt } = useAttempt();
  if (learning?.task !== task || learning.state === "done") return null;
  const doing = task === "train" ? "Training" : "Adapting";
  if (learning.state === "failed") return <Problem>{learning.problem}</Problem>;
  if (learning.state !== "running") {
    const why = learning.state === "cancelled" ? "was cancelled" : "ended when the studio stopped";
    return <Notes notes={[`${doing} ${why}. The takes are as they were.`]} />;
  }
  return (
    <>
      <div class="toolbar progress">
        <progress class="spacer" aria-label={doing} value={learning.done} />
        <span class="number">{percent(learning.done)}</span>
        <button
          disabled={Boolean(busy)}
          onClick={() => attempt("Cancelling…", () => project.change("/cancel"))}
        >
          Cancel
        </button>
      </div>
      <p class="quiet step">
        {learning.step.startsWith("scoring")
          ? "The model is ready to try. It is now trained again without some takes, to be scored on them."
          : `${doing}: ${learning.step}. The first time after an install takes a few minutes longer.`}
      </p>
      <Problem>{problem}</Problem>
    </>
  );
}
