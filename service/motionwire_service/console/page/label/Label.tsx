/** Open a recording to label, or go on with a draft. Unsaved work is never dropped without asking. */

import type { ModelInfo } from "motionwire-client";
import { useEffect, useRef, useState } from "preact/hooks";
import { useModelChoice } from "../models/choice";
import { ModelPicker } from "../models/Picker";
import { Empty, Problem } from "../parts/basics";
import { DropTarget, FileButton } from "../parts/files";
import { type Reading, ReadingOptions } from "../parts/ReadingOptions";
import { readOne, titleOf } from "../recording";
import { explain } from "../server";
import { DraftList } from "./DraftList";
import { type Draft, newId, openInThisTab, reopen } from "./drafts";
import { LabelFile, type Opened, type Safety } from "./LabelFile";

export function Label({ models, active }: { models: ModelInfo[]; active: boolean }) {
  const choice = useModelChoice(models);
  const [opened, setOpened] = useState<Opened>();
  const [reading, setReading] = useState<Reading>({});
  const [busyWith, setBusyWith] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const latest = useRef<File[] | undefined>(undefined);
  const safety = useRef<Safety>("saved");

  useEffect(() => {
    addEventListener("beforeunload", (e) => safety.current === "exposed" && e.preventDefault());
    const left = openInThisTab();
    if (left) resume(left);
  }, []);

  async function open(chosen: File[], options = reading, resumed?: Draft) {
    setProblem(undefined);
    setBusyWith(titleOf(chosen));
    latest.current = chosen;
    try {
      // Copies, so that saving still works if a file on disk is moved or changed meanwhile.
      const files = await Promise.all(
        chosen.map(async (file) => new File([await file.arrayBuffer()], file.name)),
      );
      const recording = await readOne(files, options);
      if (resumed && resumed.frames !== recording.signal.end) {
        throw new Error(`${resumed.title} is now read as other frames than its draft was made on.`);
      }
      if (latest.current !== chosen) return;
      await choice.fitTo(recording);
      const lose = () => confirm(`Drop the unsaved labels of ${titleOf(opened!.files)}?`);
      if (safety.current !== "exposed" || lose()) {
        setOpened({ id: newId(), files, reading: options, recording, resumed });
      }
      latest.current = files;
    } catch (failure) {
      setProblem(explain(failure));
    }
    setBusyWith(undefined);
  }

  /** False if the draft is gone. */
  async function resume(id: string): Promise<boolean> {
    const found = await reopen(id);
    if (!found) return false;
    setReading(found.draft.reading);
    open(found.files, found.draft.reading, found.draft);
    return true;
  }

  function change(options: Reading) {
    setReading(options);
    const edited = latest.current === opened?.files && safety.current !== "saved";
    if (latest.current && !edited) open([...latest.current], options);
  }

  return (
    <DropTarget take={open}>
      <div class="toolbar">
        {choice.name && <ModelPicker models={models} name={choice.name} choose={choice.choose} />}
        <span class="spacer quiet" role="status">
          {busyWith ? `Reading ${busyWith}…` : choice.note}
        </span>
        <FileButton take={open} multiple primary={!opened}>
          Open a recording
        </FileButton>
      </div>
      <ReadingOptions reading={reading} change={change} />
      <Problem>{problem}</Problem>
      <DraftList
        open={[opened?.id, opened?.resumed?.id]}
        resume={async (id) => (await resume(id)) || setProblem("Another tab has taken this draft.")}
      />
      {opened ? (
        <LabelFile
          key={opened.id}
          {...{ opened, active }}
          model={choice.model}
          onSafety={(now) => (safety.current = now)}
        />
      ) : (
        <Empty title="Drop a recording here">
          Let a model propose its segments, correct them, and save a label file that{" "}
          <code>motionwire train</code> reads.
        </Empty>
      )}
    </DropTarget>
  );
}
