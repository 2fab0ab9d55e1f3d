/** What was deleted, redone or replaced, and the way back. */

import type { Attempt } from "../parts/attempt";
import type { Project } from "./project";

export function Trash({ project, attempt }: { project: Project; attempt: Attempt }) {
  const restore = (id: string) =>
    attempt("Restoring…", () => project.change("/restore", { ids: [id] }));
  if (!project.trash.length) return null;
  return (
    <details class="card trash">
      <summary>Deleted and replaced: {project.trash.length}</summary>
      <ul>
        {project.trash.map(({ id, title }) => (
          <li key={id} class="under">
            <span>{title}</span>
            <span class="number quiet">
              {id.replace(/^(....)(..)(..)-(..)(..).*/, "$1-$2-$3 $4:$5")}{" "}
              <button class="link" onClick={() => restore(id)}>
                Restore
              </button>
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}
