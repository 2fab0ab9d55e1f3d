/** Classify dropped files, and mark on each the patterns of its label. */

import type { ClipResult, ClipResults, ModelInfo } from "motionwire-client";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Palette, palette } from "./draw/colours";
import { across, font, type Surface } from "./draw/surface";
import { drawRuler, RULER } from "./draw/timeline";
import { drawTraces, lanesOf } from "./draw/traces";
import type { Explanation, Mark } from "./generated";
import { Action, Bar, Empty, ModelPicker, Notes, Problem } from "./parts/basics";
import { Canvas } from "./parts/Canvas";
import { DropTarget, FileButton, titleOf } from "./parts/files";
import { useLoaded } from "./parts/loading";
import { type Reading, ReadingOptions } from "./parts/ReadingOptions";
import { explain, modelPath, upload } from "./server";
import { read, type Recording } from "./signal";
import { counted, hertz, percent } from "./wording";

/** A clip of a file, which may be a zip of many, or of a file for each sensor. */
interface Entry {
  files: File[];
  reading: Reading;
  /** Among the file's clips of the same name. */
  place: number;
  result: Pick<ClipResult, "name" | "error"> & Partial<ClipResult>;
}

const SCORES = 8;
/** Of a file, for the server to tell which others it goes with. */
const HEAD_BYTES = 4096;

export function Clips({ models }: { models: ModelInfo[] }) {
  const [name, setName] = useState<string>();
  const [files, setFiles] = useState<File[]>([]);
  const [reading, setReading] = useState<Reading>({});
  const [entries, setEntries] = useState<Entry[]>([]);
  const [done, setDone] = useState(0);
  const [chosen, setChosen] = useState(0);
  const model = models.find((each) => each.name === name) ?? models[0];
  const hue = useMemo(() => palette(model?.classes ?? []), [model?.version]);

  useEffect(() => {
    let wanted = true;
    setEntries([]);
    setChosen(0);
    setDone(0);
    (async () => {
      for (const group of model ? await grouped(files, reading) : []) {
        const found = await classify(group, reading, model!);
        if (!wanted) return;
        setEntries((before) => before.concat(found));
        setDone((before) => before + group.length);
      }
    })();
    return () => void (wanted = false);
  }, [files, reading, model?.name, model?.version]);

  if (!model) {
    return (
      <Empty title="No clip model is being served">
        Put clips in a folder for each class, and run <code>motionwire train</code> on it.
      </Empty>
    );
  }
  const entry = entries[chosen];
  return (
    <DropTarget take={setFiles}>
      <div class="toolbar">
        <ModelPicker models={models} chosen={model} choose={setName} />
        <span class="spacer quiet" role="status">
          {done < files.length && `Classifying ${done + 1} of ${files.length}…`}
        </span>
        <FileButton take={setFiles} multiple primary>
          Choose files
        </FileButton>
      </div>
      <ReadingOptions reading={reading} change={setReading} />
      {!files.length && (
        <Empty title="Drop clips here">
          One action in each file, or a zip of many. You get its label, its scores, and where it
          shows the patterns of that class.
        </Empty>
      )}
      {entry && (
        <div class="split">
          <ul class="card list" aria-label="Clips">
            {entries.map(({ result }, n) => (
              <li>
                <button aria-current={n === chosen} onClick={() => setChosen(n)}>
                  <span class="name">{result.name}</span>
                  <span class="under">
                    {result.label ? (
                      <Action label={result.label} hue={hue} />
                    ) : result.error ? (
                      <b class="bad">Not classified</b>
                    ) : (
                      <b class="quiet">No label</b>
                    )}
                    {result.label && <span class="quiet">{percent(result.confidence!)}</span>}
                  </span>
                </button>
              </li>
            ))}
          </ul>
          {entry.result.error ? (
            <Problem>{entry.result.error}</Problem>
          ) : (
            <Verdict key={chosen} entry={entry} model={model.name} hue={hue} />
          )}
        </div>
      )}
    </DropTarget>
  );
}

/** The sensors of a recording stay together. If that fails, each file shows why. */
async function grouped(files: File[], reading: Reading): Promise<File[][]> {
  const apart = files.map((file) => [file]);
  if (files.length < 2) return apart;
  const heads = files.map((file) => new File([file.slice(0, HEAD_BYTES)], file.name));
  return upload<number[][]>("/console/api/groups", heads, reading).then(
    (groups) => groups.map((group) => group.map((n) => files[n]!)),
    () => apart,
  );
}

async function classify(files: File[], reading: Reading, model: ModelInfo): Promise<Entry[]> {
  try {
    const fields = { ...reading, explain: "true" };
    const { results } = await upload<ClipResults>(modelPath(model.name, "classify"), files, fields);
    return results.map((result, n) => {
      const place = results.slice(0, n).filter(({ name }) => name === result.name).length;
      return { files, reading, place, result };
    });
  } catch (failure) {
    return [
      { files, reading, place: 0, result: { name: titleOf(files), error: explain(failure) } },
    ];
  }
}

function Verdict({ entry, model, hue }: { entry: Entry; model: string; hue: Palette }) {
  const { name, label, confidence, scores, reason, explanation } = entry.result as ClipResult;
  const { marks, basis } = explanation as unknown as Explanation;
  const { value, problem } = useLoaded(() => read(entry.files, entry.reading, model), [entry]);
  const clip = value?.recordings.filter((each) => each.name === name)[entry.place];
  const ranked = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  return (
    <div class="stack">
      <div class="card outcome">
        <div>
          <h2>{name}</h2>
          <div class="verdict">
            <strong>{label ?? "No label"}</strong>
            {label && (
              <span>
                <b>{percent(confidence)}</b> confidence
              </span>
            )}
          </div>
          {reason && <p>{reason}</p>}
          {clip && (
            <p class="quiet">
              {(clip.signal.end / clip.rate).toFixed(1)} s · {hertz(clip.rate)} ·{" "}
              {counted(clip.channels.length, "channel")}
            </p>
          )}
        </div>
        <table class="shares" aria-label="Scores">
          {ranked.slice(0, SCORES).map(([each, score]) => (
            <tr>
              <td>
                <Action label={each} hue={hue} />
              </td>
              <td class="wide">
                <Bar share={score} colour={hue(each)} />
              </td>
              <td class="number">{percent(score)}</td>
            </tr>
          ))}
        </table>
      </div>
      <Problem>{problem}</Problem>
      {clip && <Notes notes={clip.notes} />}
      {clip && (
        <Marks clip={clip} marks={marks} basis={basis} colour={hue(label ?? ranked[0]![0])} />
      )}
    </div>
  );
}

interface MarksProps {
  clip: Recording;
  marks: Mark[];
  basis: string;
  colour: string;
}

function Marks({ clip: { signal, figure }, marks, basis, colour }: MarksProps) {
  const [chosen, setChosen] = useState(0);
  const mark = marks[chosen];
  const lanes = useMemo(() => lanesOf(signal, mark?.channels), [signal, mark]);
  const window = { from: 0, to: signal.end };
  const share = (frames: number) => `${(100 * frames) / signal.end}%`;
  const draw = (surface: Surface) => {
    const { pen } = surface;
    const [x, height] = [across(window, surface.width), surface.height - RULER];
    const each = height / lanes.length;
    pen.font = font(12, 600);
    mark?.steps.forEach(({ event, start, end }, n) => {
      const named = (column: number) => event.startsWith(`${signal.channels[column]} `);
      const place = lanes.findIndex(({ columns }) => columns.some(named));
      const [top, tall] = place < 0 ? [0, height] : [place * each, each];
      pen.fillStyle = colour;
      pen.globalAlpha = 0.25;
      pen.fillRect(x(start), top, x(end) - x(start) - 1, tall);
      pen.globalAlpha = 1;
      pen.fillStyle = surface.theme.ink;
      const text = `${n + 1}  ${event}`;
      const fits = pen.measureText(text).width + 12 < x(end) - x(start);
      pen.fillText(fits ? text : String(n + 1), x(start) + 6, top + tall - 8);
    });
    drawTraces({ ...surface, height }, signal, lanes, window, Boolean(figure));
    drawRuler(surface, window, signal.rate);
  };
  return (
    <div class="card">
      <h2>Patterns</h2>
      <div class="frame traces">
        <Canvas draw={draw} label="The clip, with the chosen pattern marked" />
      </div>
      <ol class="marks" aria-label="Patterns">
        {marks.map(({ words, start, end, steps }, n) => (
          <li>
            <button aria-current={n === chosen} onClick={() => setChosen(n)}>
              <span class="steps">
                {steps.map((step) => (
                  <i
                    style={{
                      marginLeft: share(step.start),
                      width: share(step.end - step.start),
                      background: colour,
                    }}
                  />
                ))}
              </span>
              <span class="under">
                <span>{words}</span>
                <span class="quiet number">
                  {(start / signal.rate).toFixed(1)} to {(end / signal.rate).toFixed(1)} s
                </span>
              </span>
            </button>
          </li>
        ))}
      </ol>
      <p class="quiet">
        {!marks.length && "No pattern is marked in this clip. "}
        {basis}
      </p>
    </div>
  );
}
