/** The actions, each with the time for a take. */

import { useRef, useState } from "preact/hooks";
import { STUDIO } from "../generated";
import type { Attempt } from "../parts/attempt";
import { Action } from "../parts/basics";
import { type Project, takesIn } from "./project";
import { RenameDialog } from "./RenameDialog";

export function ActionList({ project, attempt }: { project: Project; attempt: Attempt }) {
  const { actions, hue, change } = project;
  const takes = takesIn(project.recordings);
  const typed = useRef<HTMLInputElement>(null);
  const [renaming, setRenaming] = useState<string>();

  function add(event: Event) {
    event.preventDefault();
    const names = typed.current!.value.split(",").filter((name) => name.trim());
    typed.current!.value = "";
    attempt("Adding…", async () => {
      for (const name of names) await change("/actions", { name });
    });
  }
  function setSeconds(name: string, field: HTMLInputElement) {
    if (!field.reportValidity()) return;
    attempt("Saving…", () => change("/actions", { name, seconds: field.valueAsNumber }));
  }
  function rename(to: string) {
    setRenaming(undefined);
    attempt("Renaming…", () => change("/actions/rename", { name: renaming, to }));
  }

  return (
    <div class="card stack">
      <h2>Actions</h2>
      <form class="field" onSubmit={add}>
        <input
          ref={typed}
          class="spacer"
          aria-label="New actions"
          placeholder="wave, punch, squat"
          autocapitalize="off"
          required
        />
        <button class={actions.length ? undefined : "primary"}>Add</button>
      </form>
      {actions.length > 0 && (
        <div class="named">
          <table aria-label="Named actions">
            <thead>
              <tr>
                <th>Action</th>
                <th>Seconds</th>
                <th class="number">Takes</th>
              </tr>
            </thead>
            <tbody>
              {actions.map(({ name, seconds }) => (
                <tr key={name}>
                  <td class="wide">
                    <Action label={name} hue={hue} />
                    <button
                      class="link"
                      aria-label={`Rename ${name}`}
                      onClick={() => setRenaming(name)}
                    >
                      Rename
                    </button>
                  </td>
                  <td>
                    <input
                      key={seconds}
                      type="number"
                      aria-label={`Seconds for ${name}`}
                      min={STUDIO.SHORTEST_TAKE_S}
                      max={STUDIO.LONGEST_TAKE_S}
                      step="any"
                      required
                      defaultValue={String(seconds)}
                      onChange={({ currentTarget }) => setSeconds(name, currentTarget)}
                    />
                  </td>
                  <td class="number">
                    {takes.get(name) ?? (
                      <button
                        class="link"
                        aria-label={`Remove ${name}`}
                        onClick={() =>
                          attempt("Removing…", () => change("/actions/remove", { name }))
                        }
                      >
                        Remove
                      </button>
                    )}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {renaming && (
        <RenameDialog
          name={renaming}
          {...{ project, rename }}
          close={() => setRenaming(undefined)}
        />
      )}
    </div>
  );
}
