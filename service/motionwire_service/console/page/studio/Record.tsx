/** Name the actions, choose a source, follow the prompts, and look over the takes. */

import { useState } from "preact/hooks";
import { type Added, type RecordingWish } from "../generated";
import { useAttempt } from "../parts/attempt";
import { Problem } from "../parts/basics";
import { DropTarget } from "../parts/files";
import type { Reading } from "../parts/ReadingOptions";
import { upload } from "../server";
import { ActionList } from "./ActionList";
import type { Feed } from "./feed";
import { FileSource } from "./FileSource";
import { lacking, type Plan, planIn } from "./plans";
import { API, type Project } from "./project";
import { SourcePicker } from "./SourcePicker";
import { Stage } from "./Stage";
import { Takes } from "./Takes";
import { allowTones } from "./tones";
import { Trash } from "./Trash";

interface Props {
  project: Project;
  feed?: Feed;
  wishes: URLSearchParams;
  /** Whether it is on screen, and so sounds the prompts and takes their keys. */
  active: boolean;
  open: (id: string) => void;
}

export function Record({ project, feed, wishes, active, open }: Props) {
  const { busy, problem, attempt } = useAttempt();
  const [reading, setReading] = useState<Reading>({});
  /** What dropped files with no labels show. */
  const [action, setAction] = useState<string>();
  const asked = planIn(wishes);
  const { person } = project;

  const record = (takes: Plan, wish: Partial<RecordingWish> = {}) =>
    attempt("Starting…", async () => {
      allowTones();
      await project.change("/record", { person, takes, ...wish });
      if (asked) location.hash = "record";
      scrollTo({ top: 0 });
    });
  const add = (files: File[]) =>
    attempt("Reading…", async () => {
      const fields = { ...reading, person, action };
      const { problems } = await upload<Added>(`${API}/recordings`, files, fields);
      project.refresh();
      if (problems.length) throw new Error(problems.slice(0, 5).join("\n"));
    });
  const ready = feed?.state === "live" && !feed.prompt && !busy;

  return (
    <DropTarget take={add}>
      <Problem>{problem}</Problem>
      <div class="recording">
        <div class="stack">
          <ActionList {...{ project, attempt }} />
          <div class="card stack">
            <h2>Source</h2>
            <SourcePicker {...{ project, feed }} name="Source">
              <FileSource {...{ project, add, busy, action, setAction, reading, setReading }} />
            </SourcePicker>
          </div>
        </div>
        <Stage
          {...{ project, feed, active, attempt }}
          due={asked ?? lacking(project)}
          record={ready ? record : undefined}
        />
      </div>
      <Takes {...{ project, attempt, open }} record={ready ? record : undefined} />
      <Trash {...{ project, attempt }} />
    </DropTarget>
  );
}
