/** What each model takes, what it knows, how well it did, and how to call it. */

import type { ModelInfo } from "motionwire-client";
import { useState } from "preact/hooks";
import { type Palette, palette } from "../draw/colours";
import type { Explanation, Overview, Reach } from "../generated";
import { Action, Choice, Fact, Name, Notes, Problem } from "../parts/basics";
import { useLoaded } from "../parts/loading";
import { get, key } from "../server";
import { counted, hertz, percent } from "../wording";
import { isBuiltIn, isCounter } from "./kinds";
import { useSearch } from "./Picker";
import { LANGUAGES, snippets } from "./snippets";
import { Stages } from "./Stages";

interface Props {
  models: ModelInfo[];
  problems: Record<string, string>;
}

export function Models({ models, problems }: Props) {
  const [name, setName] = useState<string>();
  const model = models.find((each) => each.name === name) ?? models[0];
  const { listed, more, field } = useSearch(models);
  return (
    <div class="view">
      {Object.entries(problems).map(([folder, cause]) => (
        <Problem>
          The newest {folder} is not being served: {cause}
        </Problem>
      ))}
      {model && (
        <div class="split">
          <ul class="card list" aria-label="Models">
            {field && <li key="/">{field}</li>}
            {listed.map((each) => (
              <li key={each.name}>
                <button aria-current={each === model} onClick={() => setName(each.name)}>
                  <span class="name">
                    <Name label={each.name} />
                  </span>
                  <span class="quiet">
                    {kindOf(each)} · {counted(each.classes.length, "action")}
                  </span>
                </button>
              </li>
            ))}
            {more && <li class="quiet">{more}</li>}
          </ul>
          <Detail key={model.name + model.version} model={model} />
        </div>
      )}
    </div>
  );
}

function kindOf(model: ModelInfo): string {
  if (isCounter(model)) return isBuiltIn(model) ? "built-in counter" : "counter";
  return model.kind === "stream" ? "stream" : `clips (${model.kind})`;
}

function Detail({ model }: { model: ModelInfo }) {
  const path = `/console/api/models/${encodeURIComponent(model.name)}`;
  const { value: overview, problem } = useLoaded(() => get<Overview>(path), []);
  const hue = palette(model.classes);
  const rate = isBuiltIn(model) ? "any rate" : hertz(model.rate);
  return (
    <div class="stack">
      <div class="card stack">
        <div class="heading">
          <h2 class="title">{model.name}</h2>
          <span class="quiet">
            {[kindOf(model), rate, model.layout].filter(Boolean).join(" · ")} · version{" "}
            <code>{model.version}</code>
          </span>
        </div>
        <dl class="schema">
          <Fact name="Actions">
            <span class="chips">
              {model.classes.map((label) => (
                <Action label={label} hue={hue} />
              ))}
            </span>
          </Fact>
          <Fact name="Channels">
            {isBuiltIn(model) ? "Any IMU, pose or hand" : <Channels model={model} />}
          </Fact>
        </dl>
        {overview?.counting && <p class="quiet">{overview.counting}</p>}
        <Notes notes={model.warnings} />
      </div>
      <Problem>{problem}</Problem>
      {overview && !isBuiltIn(model) && (
        <div class="card stack">
          <div class="heading">
            <h2>Validation</h2>
            <span class="quiet">
              {String(model.validation?.split ?? "Too little data to hold any out")}
            </span>
          </div>
          <dl class="scores">
            {Object.entries(overview.scores).map(([name, score]) => (
              <Fact name={name}>{score}</Fact>
            ))}
          </dl>
          <Notes notes={overview.caveat ? [overview.caveat] : []} />
        </div>
      )}
      <Snippet model={model} />
      {overview && overview.graphs.length > 0 && (
        <div class="card">
          <h2>Stages</h2>
          <p class="quiet">
            An action passes through its stages from left to right, and can end only in the last.
            Each circle is a primitive (Z), a short piece of motion. A thicker arrow is a likelier
            step.
          </p>
          <div class="graphs">
            {overview.graphs.map((graph) => (
              <Stages graph={graph} hue={hue} />
            ))}
          </div>
        </div>
      )}
      {overview?.explanation && <Patterns explanation={overview.explanation} hue={hue} />}
    </div>
  );
}

/** A chip for each sensor or joint, with its axes and unit. */
function Channels({ model: { channels, units } }: { model: ModelInfo }) {
  const unitOf = new Map(Object.entries(units));
  const stems = new Map<string, { axes: string[]; unit?: string }>();
  for (const channel of channels) {
    const [, stem = channel, axis] = /^(.+_)([xyz])$/.exec(channel) ?? [];
    const axes = [...(stems.get(stem)?.axes ?? []), ...(axis ? [axis] : [])];
    stems.set(stem, { axes, unit: unitOf.get(channel) });
  }
  return (
    <span class="chips">
      {[...stems].map(([stem, { axes, unit }]) => (
        <span>
          <code>{stem + axes.join(",")}</code>
          {unit && <span class="quiet"> {unit}</span>}
        </span>
      ))}
    </span>
  );
}

function Snippet({ model }: { model: ModelInfo }) {
  const [language, setLanguage] = useState<(typeof LANGUAGES)[number]>("Python");
  const [copied, setCopied] = useState<string>();
  const { value: reach, failure } = useLoaded(() => get<Reach>("/console/api/reach"), []);
  if (!reach && !failure) return null;
  const code = snippets(model, { keyed: Boolean(key.get()), authority: reach?.authority })[
    language
  ];
  return (
    <div class="card stack">
      <div class="toolbar">
        <h2 class="spacer">{model.kind === "stream" ? "Stream to it" : "Call it"}</h2>
        <Choice name="Language" options={LANGUAGES} chosen={language} choose={setLanguage} />
        {navigator.clipboard && (
          <button onClick={() => navigator.clipboard.writeText(code).then(() => setCopied(code))}>
            {copied === code ? "Copied" : "Copy"}
          </button>
        )}
      </div>
      <pre tabindex={0} aria-label="Code">
        {code}
      </pre>
    </div>
  );
}

function Patterns({ explanation, hue }: { explanation: Explanation; hue: Palette }) {
  return (
    <div class="card">
      <h2>Telling patterns</h2>
      <p class="quiet">{explanation.basis}</p>
      {Object.entries(explanation.patterns).map(([label, patterns]) => (
        <div class="patterns">
          <h3>
            <Action label={label} hue={hue} />
          </h3>
          <ul>
            {patterns.map(({ words, support, elsewhere }) => (
              <li class="under">
                <span>{words}</span>
                <span class="quiet number">
                  in {percent(support)} of its clips, {percent(elsewhere)} of others
                </span>
              </li>
            ))}
          </ul>
        </div>
      ))}
    </div>
  );
}
