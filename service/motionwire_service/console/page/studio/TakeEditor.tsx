/** One recording of the project, in the label editor. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Added, Listed, Motion } from "../generated";
import { useEditing } from "../label/editing";
import { Editor } from "../label/Editor";
import { useAttempt } from "../parts/attempt";
import { Notes, Problem } from "../parts/basics";
import { useLoaded } from "../parts/loading";
import { Modal } from "../parts/Modal";
import { decode, type Recording } from "../recording";
import { get, isRefusal } from "../server";
import { type Purpose, unsavedLabels } from "./opening";
import { API, type Project } from "./project";
import { fileOf } from "./TakeCard";

interface Props extends Purpose {
  listed: Listed;
  project: Project;
  close: () => void;
}

export function TakeEditor(props: Props) {
  const { id, version } = props.listed;
  const { value, problem } = useLoaded(
    async () => ({ version, recording: decode(await get<Motion>(`${API}/recording`, { id })) }),
    [],
  );
  return (
    <Modal title={fileOf(props.listed)} close={props.close} wide>
      <Problem>{problem}</Problem>
      {value ? <Labelling {...props} {...value} /> : <button onClick={props.close}>Close</button>}
    </Modal>
  );
}

function Labelling(props: Props & { recording: Recording; version: string }) {
  const { listed, project, recording, close, at, saved } = props;
  const { id, waiting, can_label } = listed;
  const unsaved = unsavedLabels(`${project.folder}/${id}`);
  const [resumed] = useState(unsaved.get);
  const version = useRef(resumed?.version ?? props.version);
  const editing = useEditing(recording, (resumed ?? recording).intervals);
  const { pieces } = editing.edits;
  const [first] = useState(pieces);
  const changed = Boolean(resumed) || pieces !== first;
  const { busy, problem, attempt } = useAttempt();

  useLayoutEffect(() => {
    if (at !== undefined) editing.showTime(at);
    else if (pieces[0]) editing.show(pieces[0]);
  }, []);
  useLayoutEffect(() => {
    if (changed && can_label) unsaved.set({ version: version.current, intervals: pieces });
    else unsaved.discard();
  }, [pieces]);

  const leave = () => (unsaved.discard(), close());
  const save = () =>
    attempt("Saving…", async () => {
      const labels = { id, version: version.current, intervals: editing.intervals() };
      const { ids } = await project.change<Added>("/labels", labels).catch((failure) => {
        if (!isRefusal(failure, "mismatch")) throw failure;
        version.current = listed.version;
        throw new Error(
          "Its labels were changed elsewhere meanwhile. Save again to replace them: they can be restored.",
        );
      });
      saved?.(ids[0]!);
      leave();
    });

  const advice = !can_label
    ? "Its labels come from its folder or from a shared file, and cannot be changed here."
    : waiting
      ? "Label every action in it. What has no label is learned as other motion."
      : "What has no label is learned as other motion.";
  const adding = pieces.length ? "Add to the takes" : "Add as other motion";
  return (
    <>
      <Problem>{problem}</Problem>
      <Notes notes={resumed ? ["These are your unsaved labels from before."] : []} />
      <Editor
        {...{ editing }}
        actions={project.actions.map(({ name }) => name).sort()}
        active
        heading={<p class="spacer about quiet">{advice}</p>}
      >
        <button onClick={leave}>{changed && can_label ? "Discard changes" : "Close"}</button>
        {can_label && (
          <button class="primary" disabled={Boolean(busy) || !(changed || waiting)} onClick={save}>
            {waiting ? adding : "Save labels"}
          </button>
        )}
      </Editor>
    </>
  );
}
