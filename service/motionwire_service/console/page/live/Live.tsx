/** Stream a source to a model from this page. */

import type { ModelInfo } from "motionwire-client";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { fitting, useModelChoice } from "../models/choice";
import { isBuiltIn } from "../models/kinds";
import { ModelPicker } from "../models/Picker";
import { Choice, Empty, Problem } from "../parts/basics";
import { DropTarget, FileButton } from "../parts/files";
import { useLoaded } from "../parts/loading";
import { type Reading, ReadingOptions } from "../parts/ReadingOptions";
import { readOne, titleOf } from "../recording";
import { Dashboard } from "./Dashboard";
import { blank } from "./history";
import { PhoneLink } from "./PhoneLink";
import { playing, simulator } from "./playback";
import { useRun } from "./run";
import { PHONE, sensors } from "./sensors";
import { Speed } from "./Speed";

const KINDS = ["Simulator", "File", "Phone"] as const;

export function Live({ models, wishes }: { models: ModelInfo[]; wishes: URLSearchParams }) {
  const usual = models.find(({ layout }) => layout);
  const choice = useModelChoice(models, { usual, wished: wishes.get("model") });
  const [kind, setKind] = useState(KINDS.find((k) => k === wishes.get("source")) ?? "Simulator");
  const [files, setFiles] = useState<File[]>();
  const [reading, setReading] = useState<Reading>({});
  const speed = useRef(1);
  const run = useRun();
  const { state, busy, shown } = run;
  const name = run.model ?? choice.name;
  const model = models.find((each) => each.name === name);
  const idle = useMemo(() => blank(model), [model]);

  const phone = useLoaded(
    async () => (kind === "Phone" ? fitting(models, PHONE) : undefined),
    [models, kind],
  );
  useEffect(() => {
    if (phone.value && model && state === "Ready") choice.settle(phone.value, "a phone");
  }, [phone.value]);
  const fits = model && (kind !== "Phone" || phone.value?.includes(model));

  if (!name) {
    return (
      <Empty title="No stream model is being served">
        Train one on labelled recordings with <code>motionwire train</code>. It appears here by
        itself.
      </Empty>
    );
  }

  const pace = () => speed.current;
  function play(chosen: File[], { refit } = { refit: true }) {
    setKind("File");
    setFiles(chosen);
    run.start(async () => {
      let recording = await readOne(chosen, reading, model?.name);
      const best = refit ? await choice.fitTo(recording) : model;
      if (!best) throw new Error(`No model that is served fits ${titleOf(chosen)}.`);
      // A file with no clock, or with numbered points, is read as its model needs.
      if (best !== model) recording = await readOne(chosen, reading, best.name);
      return { model: best, source: playing(recording, titleOf(chosen), pace) };
    });
  }
  const begin = {
    Simulator: () =>
      run.start(async () => ({ model: model!, source: await simulator(model!, pace) })),
    File: () => play(files!, { refit: !choice.deliberate }),
    Phone: () => run.start(async () => ({ model: model!, source: await sensors(model!) })),
  }[kind];
  const prompt = {
    Simulator: (
      <div class="prompt">
        <h3>Press Start to see a simulated person</h3>
        <p>
          {idle.counting
            ? "They do sets of eight squats or raises, with a rest after each."
            : "They punch, raise, squat, walk and wave: the five actions that the demo's models know."}
        </p>
      </div>
    ),
    File: (
      <div class="prompt">
        <h3>Drop a recording here</h3>
        <p>It plays to the model that fits it, at its own pace, as if it came from a device.</p>
      </div>
    ),
    Phone: fits ? <PhoneLink key={name} model={name} /> : <Problem>{phone.problem}</Problem>,
  }[kind];

  return (
    <DropTarget take={play}>
      <div class="toolbar">
        <ModelPicker
          models={phone.value ?? models}
          name={name}
          disabled={busy}
          choose={(chosen) => (choice.choose(chosen), run.clear())}
        />
        <Choice
          name="Source"
          options={KINDS}
          chosen={kind}
          disabled={busy}
          choose={(chosen) => (setKind(chosen), run.clear())}
        />
        {kind !== "Phone" && <Speed speed={speed} />}
        <span class="spacer quiet">{choice.note}</span>
        {kind === "File" && (
          <FileButton take={play} multiple primary={!files}>
            Choose a file
          </FileButton>
        )}
        {(kind !== "File" || files) && (
          <button
            class={busy ? "go" : "go primary"}
            disabled={!busy && !fits}
            onClick={busy ? run.stop : begin}
          >
            {busy ? "Stop" : "Start"}
          </button>
        )}
      </div>
      {kind === "File" && <ReadingOptions reading={reading} change={setReading} />}
      <Problem>{run.problem}</Problem>
      {state === "Starting" && model && isBuiltIn(model) && (
        <p class="quiet">The first count after an install can take a minute to start.</p>
      )}
      <Dashboard history={shown?.history ?? idle} state={state} title={shown?.title ?? kind}>
        {!shown && prompt}
      </Dashboard>
    </DropTarget>
  );
}
