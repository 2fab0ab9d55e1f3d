/** Classify dropped files, and mark on each the patterns of its label. */

import type { ClipResult, ModelInfo } from "motionwire-client";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Palette, palette } from "../draw/colours";
import type { Explanation } from "../generated";
import { useModelChoice } from "../models/choice";
import { ModelPicker } from "../models/Picker";
import { Action, Bar, Empty, Name, Notes, Problem, Verdict } from "../parts/basics";
import { DropTarget, FileButton } from "../parts/files";
import { useLoaded } from "../parts/loading";
import { type Reading, ReadingOptions } from "../parts/ReadingOptions";
import { counted, hertz, percent } from "../wording";
import { Patterns } from "./Patterns";
import { classify, type Entry, grouped, readOnce } from "./uploads";

const SCORES = 8;

export function Clips({ models }: { models: ModelInfo[] }) {
  const choice = useModelChoice(models);
  const { model } = choice;
  const [files, setFiles] = useState<File[]>([]);
  const [reading, setReading] = useState<Reading>({});
  const [entries, setEntries] = useState<Entry[]>([]);
  const [done, setDone] = useState(0);
  const [chosen, setChosen] = useState(0);
  const fitted = useRef(files);
  const hue = useMemo(() => palette(model?.classes ?? []), [model]);

  useEffect(() => {
    let wanted = true;
    setEntries([]);
    setChosen(0);
    setDone(0);
    (async () => {
      const groups = await grouped(files, reading);
      if (fitted.current !== files) {
        // What is wrong with a file is told when it is classified.
        const sample = await readOnce(groups[0]!, reading, model?.name).catch(() => undefined);
        if (!wanted) return;
        const clip = sample?.recordings[0];
        if (clip) fitted.current = files;
        const best = clip ? await choice.fitTo(clip).catch(() => model) : model;
        if (best !== model) return; // the change of model begins this again
      }
      for (const group of model ? groups : []) {
        const found = await classify(group, reading, model!.name);
        if (!wanted) return;
        setEntries((before) => before.concat(found));
        setDone((before) => before + group.length);
      }
    })();
    return () => void (wanted = false);
  }, [files, reading, model?.name, model?.version]);

  if (!choice.name) {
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
        <ModelPicker models={models} name={choice.name} choose={choice.choose} />
        <span class="spacer quiet" role="status">
          {model && done < files.length
            ? `Classifying ${done + 1} of ${files.length}…`
            : choice.note}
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
      {entry && model && (
        <div class="split">
          <ul class="card list" aria-label="Clips">
            {entries.map(({ result }, n) => (
              <li>
                <button aria-current={n === chosen} onClick={() => setChosen(n)}>
                  <span class="name">
                    <Name label={result.name} />
                  </span>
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
            <Outcome key={chosen} entry={entry} model={model.name} hue={hue} />
          )}
        </div>
      )}
    </DropTarget>
  );
}

function Outcome({ entry, model, hue }: { entry: Entry; model: string; hue: Palette }) {
  const { name, label, confidence, scores, reason, explanation } = entry.result as ClipResult;
  const { value, problem } = useLoaded(() => readOnce(entry.files, entry.reading, model), [entry]);
  const clip = value?.recordings.filter((each) => each.name === name)[entry.place];
  const ranked = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  return (
    <div class="stack">
      <div class="card outcome">
        <div>
          <h2>{name}</h2>
          <Verdict label={label} otherwise="No label" among={Object.keys(scores)}>
            {label && (
              <span>
                <b>{percent(confidence)}</b> confidence
              </span>
            )}
          </Verdict>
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
        <Patterns
          clip={clip}
          explanation={explanation as unknown as Explanation}
          colour={hue(label ?? ranked[0]![0])}
        />
      )}
    </div>
  );
}
