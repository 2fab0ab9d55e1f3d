/** The project's files that cannot be read, each with its cause and a way to be rid of it. */

import type { Attempt } from "../parts/attempt";
import { counted } from "../wording";
import type { Project } from "./project";

const SHOWN = 5;

export function Faults({ project, attempt }: { project: Project; attempt: Attempt }) {
  const { unreadable } = project;
  const remove = (ids: string[]) => attempt("Deleting…", () => project.change("/delete", { ids }));
  const own = unreadable.filter((each) => each.can_delete).map(({ id }) => id);
  if (!unreadable.length) return null;
  return (
    <div class="problem faults" role="group" aria-label="Cannot be read">
      <div class="under">
        <h3>{counted(unreadable.length, "recording")} cannot be read</h3>
        {own.length > 1 && (
          <button class="link" onClick={() => remove(own)}>
            Delete {own.length}
          </button>
        )}
      </div>
      <ul>
        {unreadable.slice(0, SHOWN).map(({ id, cause, can_delete }) => (
          <li key={id} class="under">
            <span>{cause}</span>
            {can_delete && (
              <button class="link" aria-label={`Delete ${id}`} onClick={() => remove([id])}>
                Delete
              </button>
            )}
          </li>
        ))}
      </ul>
    </div>
  );
}
