/** The console, with the views that work on a project. */

import type { ComponentChildren } from "preact";
import { Console } from "../Console";
import type { Catalog } from "../models/catalog";
import { Problem } from "../parts/basics";
import { usePlace } from "../place";
import { useFeed } from "./feed";
import { useOpening } from "./opening";
import { type Project, useProject } from "./project";
import { Record } from "./Record";
import { TakeEditor } from "./TakeEditor";
import { Train } from "./Train";
import { Try } from "./Try";

export function Studio() {
  const { name, wishes } = usePlace();
  const { project, problem } = useProject();
  const { opened, purpose, open, close } = useOpening();
  const editing = project?.recordings.find(({ id }) => id === opened);
  const active = (name === "record" || !name) && !editing;
  const feed = useFeed(active);

  const step =
    (view: (project: Project, catalog: Catalog) => ComponentChildren) => (catalog: Catalog) => (
      <div class="stack">
        <Problem>{problem}</Problem>
        <Problem>
          {project?.damaged
            .map((cause) => `${cause}. Train or adapt again to replace it.`)
            .join("\n")}
        </Problem>
        {project ? view(project, catalog) : !problem && <p class="quiet">Reading the project…</p>}
      </div>
    );
  const steps = {
    Record: step((project) => <Record {...{ project, feed, wishes, open, active }} />),
    Train: step((project) => <Train {...{ project, open }} />),
    Try: step((project, { streams }) => <Try {...{ project, feed, open }} models={streams} />),
  };
  return (
    <Console steps={steps} served={JSON.stringify(project?.models)}>
      {project && editing && (
        <TakeEditor key={opened} listed={editing} {...{ project, close, ...purpose }} />
      )}
    </Console>
  );
}
