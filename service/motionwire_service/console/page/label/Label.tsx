/** Open a recording to label. Unsaved work is never dropped without asking. */

import type { ModelInfo } from "motionwire-client";
import { useEffect, useRef, useState } from "preact/hooks";
import { Empty, ModelPicker, Problem } from "../parts/basics";
import { DropTarget, FileButton, titleOf } from "../parts/files";
import { type Reading, ReadingOptions } from "../parts/ReadingOptions";
import { explain } from "../server";
import { readOne } from "../signal";
import { Editor, type Opened } from "./Editor";

export function Label({ models, active }: { models: ModelInfo[]; active: boolean }) {
  const [name, setName] = useState<string>();
  const [opened, setOpened] = useState<Opened>();
  const [reading, setReading] = useState<Reading>({});
  const [busyWith, setBusyWith] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const latest = useRef<File[]>(null);
  const unsaved = useRef(false);
  const { channels: held, figure } = opened?.recording ?? {};
  const model =
    models.find((each) => each.name === name) ??
    models.find(({ channels }) => held?.includes(channels[0]!)) ??
    models.find(({ layout }) => Boolean(layout) === Boolean(figure)) ??
    models[0];

  useEffect(
    () => addEventListener("beforeunload", (event) => unsaved.current && event.preventDefault()),
    [],
  );

  async function open(chosen: File[], options = reading) {
    if (unsaved.current && !confirm(`Drop the unsaved labels of ${titleOf(opened!.files)}?`))
      return;
    setProblem(undefined);
    try {
      setBusyWith(titleOf(chosen));
      // Copies, so that saving still works if a file on disk is moved or changed meanwhile.
      const files = await Promise.all(
        chosen.map(async (file) => new File([await file.arrayBuffer()], file.name)),
      );
      latest.current = files;
      setOpened({ files, reading: options, recording: await readOne(files, options) });
    } catch (failure) {
      setProblem(explain(failure));
    }
    setBusyWith(undefined);
  }

  function change(options: Reading) {
    setReading(options);
    if (latest.current && !unsaved.current) open(latest.current, options);
  }

  return (
    <DropTarget take={open}>
      <div class="toolbar">
        {model && <ModelPicker models={models} chosen={model} choose={setName} />}
        <span class="spacer quiet" role="status">
          {busyWith && `Reading ${busyWith}…`}
        </span>
        <FileButton take={open} multiple primary={!opened}>
          Open a recording
        </FileButton>
      </div>
      <ReadingOptions reading={reading} change={change} />
      <Problem>{problem}</Problem>
      {opened ? (
        <Editor
          key={opened}
          {...{ ...opened, model, active }}
          onUnsaved={(now) => (unsaved.current = now)}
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
