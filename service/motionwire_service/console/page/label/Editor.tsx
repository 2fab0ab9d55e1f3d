/** One open recording: its proposals, its edits, and its label file. */

import type { ModelInfo, Segmentation } from "motionwire-client";
import { useEffect, useState } from "preact/hooks";
import { palette } from "../draw/colours";
import { drawSkeleton } from "../draw/skeleton";
import type { Surface } from "../draw/surface";
import type { LabelDownload, LabelledFrames } from "../generated";
import { Notes, Problem } from "../parts/basics";
import { Canvas } from "../parts/Canvas";
import { FileButton, titleOf } from "../parts/files";
import type { Reading } from "../parts/ReadingOptions";
import { explain, modelPath, upload } from "../server";
import type { Recording } from "../signal";
import { clock, counted, hertz } from "../wording";
import { added, fitted, type Piece, piece, useEdits } from "./edits";
import { Inspector } from "./Inspector";
import { Strip } from "./Strip";

export interface Opened {
  files: File[];
  /** The options that it was read with. */
  reading: Reading;
  recording: Recording;
}

interface Props extends Opened {
  model?: ModelInfo;
  active: boolean;
  onUnsaved: (unsaved: boolean) => void;
}

const PIXELS_A_SECOND = 36;
const FEWEST_FRAMES = 20;

export function Editor({ files, reading, recording, model, active, onUnsaved }: Props) {
  const { signal, figure, rate } = recording;
  const edits = useEdits(() => recording.intervals.map(piece));
  const { pieces } = edits;
  const [saved, setSaved] = useState<{ pieces: Piece[]; name?: string }>({ pieces });
  const [chosenId, choose] = useState<number>();
  const [cursor, setCursor] = useState(0);
  const [window, setWindow] = useState(() => framed(0, (rate * innerWidth) / PIXELS_A_SECOND));
  const [busy, setBusy] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const chosen = pieces.find(({ id }) => id === chosenId);
  const span = window.to - window.from;
  const names = [...new Set([...(model?.classes ?? []), ...pieces.map(({ label }) => label)])];
  const hue = palette(names.filter(Boolean));
  const usual = chosen?.label ?? names[0] ?? "";

  useEffect(() => onUnsaved(pieces !== saved.pieces), [pieces, saved]);
  useEffect(() => {
    const shortcut = (event: KeyboardEvent) => {
      const letter = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
      if (letter !== "z" && letter !== "y") return;
      event.preventDefault();
      if (letter === "y" || event.shiftKey) edits.redo();
      else edits.undo();
    };
    if (active) addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, [active]);

  /** About `frames` frames around `middle`, inside the recording. */
  function framed(middle: number, frames: number) {
    const length = Math.round(Math.min(signal.end, Math.max(FEWEST_FRAMES, frames)));
    const from = Math.round(Math.max(0, Math.min(signal.end - length, middle - length / 2)));
    return { from, to: from + length };
  }

  function goTo(frame: number) {
    setCursor(frame);
    if (frame < window.from || frame > window.to) setWindow(framed(frame, span));
  }

  function show({ id, start, end }: Piece) {
    choose(id);
    setCursor(Math.floor((start + end) / 2));
    if (start < window.from || end > window.to) {
      setWindow(framed((start + end) / 2, Math.max(span, 1.2 * (end - start))));
    }
  }

  function add() {
    const fresh = piece({ label: usual, ...fitted(pieces, cursor, cursor + rate, signal.end)! });
    edits.change(added(pieces, fresh));
    show(fresh);
  }

  async function attempt(doing: string, work: () => Promise<void>) {
    setBusy(doing);
    setProblem(undefined);
    await work().catch((failure) => setProblem(explain(failure)));
    setBusy(undefined);
  }

  const replace = (intervals: LabelledFrames[]) => edits.change(intervals.map(piece));
  const propose = () =>
    attempt("Proposing…", async () => {
      const path = modelPath(model!.name, "segment");
      const { segments } = await upload<Segmentation>(path, files, reading);
      if (!segments.length) throw new Error(`${model!.name} finds no action in ${titleOf(files)}.`);
      replace(segments);
    });
  const load = ([labels]: File[]) =>
    attempt("Reading…", async () => {
      const path = "/console/api/labelled";
      replace(await upload<LabelledFrames[]>(path, [...files, labels!], reading));
    });
  const save = () =>
    attempt("Saving…", async () => {
      const unnamed = pieces.find(({ label }) => !label.trim());
      if (unnamed) {
        show(unnamed);
        throw new Error(`The segment at ${clock(unnamed.start / rate, 1)} needs a name.`);
      }
      const intervals = JSON.stringify(
        pieces.map(({ label, start, end }) => ({ label: label.trim(), start, end })),
      );
      const made = await upload<LabelDownload>("/console/api/labels", files, {
        ...reading,
        intervals,
      });
      download(made);
      setSaved({ pieces, name: made.name });
    });

  const under = pieces.find(({ start, end }) => start <= cursor && cursor < end);
  const pose = (surface: Surface) =>
    drawSkeleton(surface, signal, figure!, cursor, under ? hue(under.label) : surface.theme.quiet);
  const status =
    pieces !== saved.pieces
      ? "Not saved"
      : saved.name && `Saved as ${saved.name}: put it beside the recording`;

  return (
    <>
      <Problem>{problem}</Problem>
      <Notes notes={recording.notes} />
      <div class="card stack">
        <div class="toolbar">
          <div class="spacer">
            <h2 class="title">{titleOf(files)}</h2>
            <span class="quiet">
              {clock(signal.end / rate)} · {hertz(rate)} · {counted(pieces.length, "segment")}
            </span>{" "}
            <span role="status">{(busy || status) && `· ${busy ?? status}`}</span>
          </div>
          {model && (
            <button disabled={Boolean(busy)} onClick={propose}>
              Propose segments
            </button>
          )}
          <FileButton take={load} disabled={Boolean(busy)}>
            Load labels
          </FileButton>
          <button disabled={!edits.canUndo} onClick={edits.undo}>
            Undo
          </button>
          <button disabled={!edits.canRedo} onClick={edits.redo}>
            Redo
          </button>
          <button class="primary" disabled={Boolean(busy)} onClick={save}>
            Save labels
          </button>
        </div>
        <Strip {...{ recording, edits, window, hue, chosen, choose, cursor, setCursor, usual }} />
        <div class="toolbar">
          <input
            class="spacer"
            type="range"
            aria-label="Position"
            aria-valuetext={clock(cursor / rate, 2)}
            max={signal.end}
            value={cursor}
            onInput={(event) => goTo(event.currentTarget.valueAsNumber)}
          />
          <button aria-label="Zoom out" onClick={() => setWindow(framed(cursor, 2 * span))}>
            −
          </button>
          <button aria-label="Zoom in" onClick={() => setWindow(framed(cursor, span / 2))}>
            +
          </button>
        </div>
      </div>
      <div class="beside">
        <Inspector {...{ edits, chosen, show, add, names, cursor, rate }} length={signal.end} />
        {figure && (
          <div class="card frame pose">
            <Canvas draw={pose} label="The pose at the position" />
          </div>
        )}
      </div>
    </>
  );
}

function download({ name, text }: LabelDownload): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
