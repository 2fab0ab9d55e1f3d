/** Ask what a wrong or missed segment was. */

import { STUDIO } from "../generated";
import { Action } from "../parts/basics";
import { Modal } from "../parts/Modal";
import type { Project } from "./project";
import type { Excerpt } from "./tape";

interface Props {
  excerpt: Excerpt;
  project: Project;
  person: string;
  answer: (action: string) => void;
  close: () => void;
}

export function MarkDialog({ excerpt: { found }, project, person, answer, close }: Props) {
  return (
    <Modal
      title={found ? `Taken for ${found.label}. What was it?` : "Which action was missed?"}
      close={close}
    >
      <div class="chips">
        {project.actions
          .filter(({ name }) => name !== found?.label)
          .map(({ name }) => (
            <button onClick={() => answer(name)}>
              <Action label={name} hue={project.hue} />
            </button>
          ))}
        {found && <button onClick={() => answer(STUDIO.OTHER_MOTION)}>Other motion</button>}
      </div>
      <div class="toolbar">
        <span class="spacer quiet">It becomes a take. Person: {person}</span>
        <button onClick={close}>Cancel</button>
      </div>
    </Modal>
  );
}
