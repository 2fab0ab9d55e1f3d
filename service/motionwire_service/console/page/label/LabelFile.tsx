/** The labels of one open recording: proposed, loaded, kept as a draft, and saved. */

import type { ModelInfo, Segmentation } from "motionwire-client";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { LabelDownload, LabelledFrames } from "../generated";
import { useAttempt } from "../parts/attempt";
import { Notes, Problem } from "../parts/basics";
import { download } from "../parts/download";
import { FileButton } from "../parts/files";
import { Modal } from "../parts/Modal";
import type { Reading } from "../parts/ReadingOptions";
import { type Recording, titleOf } from "../recording";
import { modelPath, upload } from "../server";
import { clock, counted, hertz } from "../wording";
import { discard, type Draft, keep } from "./drafts";
import { useEditing } from "./editing";
import { Editor } from "./Editor";
import { filledIn, type Piece, piece } from "./edits";

export interface Opened {
  /** Its draft's. */
  id: string;
  files: File[];
  /** The options that they were read with. */
  reading: Reading;
  recording: Recording;
  /** The draft that it goes on from. */
  resumed?: Draft;
}

/** Where the labels are: in a file, only in a draft, or only on this page. */
export type Safety = "saved" | "drafted" | "exposed";

interface Props {
  opened: Opened;
  model?: ModelInfo;
  active: boolean;
  onSafety: (safety: Safety) => void;
}

export function LabelFile({ opened, model, active, onSafety }: Props) {
  const { files, reading, recording, resumed } = opened;
  const { signal } = recording;
  const editing = useEditing(recording, (resumed ?? recording).intervals);
  const { edits } = editing;
  const { pieces } = edits;
  const [saved, setSaved] = useState<{ pieces?: Piece[]; name?: string }>(
    resumed ? {} : { pieces },
  );
  const unsaved = pieces !== saved.pieces;
  const draft = useDraft(opened, unsaved ? pieces : undefined);
  const { busy, problem, attempt } = useAttempt();
  const [offered, setOffered] = useState<{ pieces: Piece[]; from: string }>();
  const proposed = useRef<Piece[] | undefined>(undefined);
  const safety = !unsaved ? "saved" : draft.kept === pieces ? "drafted" : "exposed";
  useLayoutEffect(() => onSafety(safety), [safety]);

  /** Only an untouched proposal is replaced without asking. */
  function offer(coming: Piece[], from: string) {
    if (!edits.pieces.length || edits.pieces === proposed.current) edits.change(coming);
    else setOffered({ pieces: coming, from });
  }

  const propose = () =>
    attempt("Proposing…", async () => {
      const { name } = model!;
      const { segments } = await upload<Segmentation>(modelPath(name, "segment"), files, reading);
      if (!segments.length) throw new Error(`${name} finds no action in ${titleOf(files)}.`);
      const coming = segments.map(piece);
      offer(coming, name);
      proposed.current = coming;
    });
  const load = ([labels]: File[]) =>
    attempt("Reading…", async () => {
      const all = [...files, labels!];
      const found = await upload<LabelledFrames[]>("/console/api/labelled", all, reading);
      offer(found.map(piece), labels!.name);
    });
  const save = () =>
    attempt("Saving…", async () => {
      const intervals = JSON.stringify(editing.intervals());
      const fields = { ...reading, intervals };
      const { name, text } = await upload<LabelDownload>("/console/api/labels", files, fields);
      download(name, text);
      setSaved({ pieces, name });
    });

  function answer(chosen: Piece[]) {
    edits.change(chosen);
    setOffered(undefined);
  }

  const status = unsaved
    ? `Not saved. ${draft.failed ? "This browser keeps no draft" : "A draft is kept in this browser"}`
    : saved.name && `Saved as ${saved.name}: put it beside the recording`;
  const heading = (
    <div class="spacer about">
      <h2 class="title">{titleOf(files)}</h2>
      <p class="quiet">
        {clock(signal.time(signal.end) - signal.time(0))} · {hertz(signal.rate)} ·{" "}
        {counted(pieces.length, "segment")}
      </p>
      <p role="status" aria-busy={safety === "exposed" && !draft.failed}>
        {busy ?? status}
      </p>
    </div>
  );

  return (
    <>
      <Problem>{problem}</Problem>
      <Notes notes={recording.notes} />
      <Editor {...{ editing, active, heading }} actions={model?.classes ?? []}>
        <button disabled={Boolean(busy) || !model} onClick={propose}>
          Propose segments
        </button>
        <FileButton take={load} disabled={Boolean(busy)}>
          Load labels
        </FileButton>
        <button class="primary" disabled={Boolean(busy)} onClick={save}>
          Save labels
        </button>
      </Editor>
      {offered && (
        <Modal title="Keep your segments?" close={() => answer(pieces)}>
          <p>
            You have {counted(pieces.length, "segment")}, and {offered.from} has{" "}
            {offered.pieces.length}.
          </p>
          <button class="primary" onClick={() => answer(filledIn(pieces, offered.pieces))}>
            Keep mine, and add those that overlap none
          </button>
          <button onClick={() => answer(offered.pieces)}>Replace mine</button>
          <button onClick={() => answer(pieces)}>Cancel</button>
        </Modal>
      )}
    </>
  );
}

/** Keeps the `unsaved` segments as a draft, and discards it when there are none. */
function useDraft({ id, files, reading, recording, resumed }: Opened, unsaved?: Piece[]) {
  const [state, setState] = useState<{ kept?: Piece[]; failed?: boolean }>({});
  useLayoutEffect(() => {
    const about = { id, title: titleOf(files), reading, frames: recording.signal.end };
    const writing = unsaved
      ? keep({ ...about, intervals: unsaved, changedAt: Date.now() }, files, resumed?.id)
      : discard(id);
    writing.then(
      () => setState({ kept: unsaved }),
      () => setState({ failed: true }),
    );
  }, [unsaved]);
  return state;
}
