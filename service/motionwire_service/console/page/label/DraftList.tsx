/** The drafts that were left unsaved, in this tab or another. */

import { useState } from "preact/hooks";
import { useLoaded } from "../parts/loading";
import { counted } from "../wording";
import { discard, type Draft, listed } from "./drafts";

interface Props {
  /** The ids of those that are in the editor. */
  open: (string | undefined)[];
  resume: (id: string) => void;
}

export function DraftList({ open, resume }: Props) {
  const [discarded, setDiscarded] = useState<string>();
  const { value = [] } = useLoaded(listed, [...open, discarded]);
  const drafts = value.filter(({ id }) => !open.includes(id));
  if (!drafts.length) return null;

  async function drop({ id, title }: Draft) {
    if (!confirm(`Discard the unsaved labels of ${title}?`)) return;
    await discard(id);
    setDiscarded(id);
  }

  return (
    <ul class="card stack" aria-label="Drafts">
      {drafts.map((draft) => (
        <li key={draft.id} class="toolbar">
          <span class="spacer">
            <strong>{draft.title}</strong>{" "}
            <span class="quiet">
              has {counted(draft.intervals.length, "unsaved segment")}, from{" "}
              {new Date(draft.changedAt).toLocaleString()}
            </span>
          </span>
          <button onClick={() => resume(draft.id)}>Go on</button>
          <button onClick={() => drop(draft)}>Discard</button>
        </li>
      ))}
    </ul>
  );
}
