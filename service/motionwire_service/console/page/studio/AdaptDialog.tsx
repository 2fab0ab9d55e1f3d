/** Fit the model to one person's takes, or go and record those. */

import { useState } from "preact/hooks";
import { Modal } from "../parts/Modal";
import { counted } from "../wording";
import { isBy, linkTo, oneOfEach } from "./plans";
import { type Project, trained } from "./project";

interface Props {
  project: Project;
  /** Whom it offers first. */
  person: string;
  adapt: (subject: string) => void;
  close: () => void;
}

export function AdaptDialog({ project, person, adapt, close }: Props) {
  const [name, setName] = useState(person);
  const recordings = trained(project.recordings);
  const own = recordings.filter((each) => isBy(each, name));
  const takes = own.flatMap(({ intervals }) => intervals).length;
  const people = new Set(recordings.flatMap((each) => each.person ?? []));
  function record() {
    project.setPerson(name);
    location.hash = linkTo(oneOfEach(project.actions));
    close();
  }
  return (
    <Modal title="Adapt to a person" close={close}>
      <p class="quiet">
        One take of each action is enough. They get a model of their own, and the trained one stays.
      </p>
      <label class="field">
        <span>Person</span>
        <input
          list="people"
          maxlength={100}
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
      </label>
      <datalist id="people">
        {[...people].map((each) => (
          <option value={each} />
        ))}
      </datalist>
      {takes > 0 && (
        <button class="primary" onClick={() => adapt(own[0]!.person!)}>
          Adapt to their {counted(takes, "take")}
        </button>
      )}
      <button class={takes ? undefined : "primary"} disabled={!name.trim()} onClick={record}>
        Record one take of each action
      </button>
      <button onClick={close}>Cancel</button>
    </Modal>
  );
}
