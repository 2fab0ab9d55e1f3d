/** Ask for an action's new name. */

import { useState } from "preact/hooks";
import { Modal } from "../parts/Modal";
import { folded } from "./plans";
import type { Project } from "./project";

interface Props {
  name: string;
  project: Project;
  rename: (to: string) => void;
  close: () => void;
}

export function RenameDialog({ name, project, rename, close }: Props) {
  const [to, setTo] = useState(name);
  const other = project.actions.find(
    (each) => each.name !== name && folded(each.name) === folded(to),
  );
  return (
    <Modal title={`Rename ${name}`} close={close}>
      <form class="stack" onSubmit={(event) => (event.preventDefault(), rename(to))}>
        <label class="field">
          <span>New name</span>
          <input
            class="spacer"
            autocapitalize="off"
            required
            value={to}
            onInput={({ currentTarget }) => setTo(currentTarget.value)}
          />
        </label>
        <p class="quiet">
          {other
            ? `Its takes will be takes of ${other.name}, and the two will be one action.`
            : "Its takes get the new name. A model keeps the old one until you train again."}
        </p>
        <div class="toolbar">
          <button class="primary">{other ? "Merge" : "Rename"}</button>
          <button type="button" onClick={close}>
            Cancel
          </button>
        </div>
      </form>
    </Modal>
  );
}
