/** Code that uses a model. Names go in as quoted strings, whatever they hold. */

import type { ModelInfo } from "motionwire-client";
import { BASE, key, modelPath } from "../server";
import { isBuiltIn, isCounter } from "./kinds";

export const LANGUAGES = ["Python", "JavaScript", "Shell"] as const;
type Snippets = Record<(typeof LANGUAGES)[number], string>;

/** Python reads a JSON string as JavaScript does. */
const quoted = (text: string) => JSON.stringify(text);
const word = (text: string) =>
  /^[\w:/.][\w:/.-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const LINE = 110;
/** An example, for the model that takes any. */
const WRIST = { channels: ["acc_x", "acc_y", "acc_z"], rate: 50 };

function listed(names: string[], indent: string): string {
  const rows = [""];
  for (const name of names.map(quoted)) {
    if (rows.at(-1)!.length + name.length > LINE) rows.push("");
    rows[rows.length - 1] += `${name}, `;
  }
  if (rows.length === 1) return `[${rows[0]!.slice(0, -2)}]`;
  return `[\n${rows.map((row) => `${indent}${row.trimEnd()}\n`).join("")}]`;
}

export function snippets(model: ModelInfo): Snippets {
  return model.kind === "stream" ? streaming(model) : classifying(model);
}

function streaming(model: ModelInfo): Snippets {
  const { name } = model;
  const { channels, rate } = isBuiltIn(model) ? WRIST : model;
  const [detail, totals] = isCounter(model) ? ["set.count", "sets"] : ["confidence", "counts"];
  const keyed = Boolean(key.get());
  const hertz = Number(rate.toFixed(3));
  return {
    Python: `from motionwire_client.blocking import connect

channels = ${listed(channels, "    ")}
with connect(${quoted(BASE)}, ${quoted(name)}, channels, ${hertz}${keyed ? ", token=KEY" : ""}) as stream:
    for frames in source:  # rows of numbers, in the order of the channels
        update = stream.push(frames)
        for segment in update.segments:  # react to these; update.label is for display
            print(segment.label, segment.${detail})
    print(stream.end().${totals})`,
    JavaScript: `import { connect } from "motionwire-client";

const channels = ${listed(channels, "  ")};
const options = { model: ${quoted(name)}, channels, rate: ${hertz}${keyed ? ", token" : ""} };
const stream = await connect(${quoted(BASE)}, options);
// React to a segment. The label of an "update" is for display.
stream.on("segment", (segment) => console.log(segment.label, segment.${detail}));
for await (const frames of source) {
  await stream.push(frames); // rows of numbers, in the order of the channels
}
console.log((await stream.end()).${totals});`,
    Shell: curl(name, "segment", "recording.csv"),
  };
}

function classifying({ name, channels, rate }: ModelInfo): Snippets {
  const url = quoted(route(name, "classify"));
  const keyed = Boolean(key.get());
  return {
    Python: `import httpx

channels = ${listed(channels, "    ")}
clip = {"channels": channels, "rate": ${rate}, "frames": frames}  # a row of numbers a frame
reply = httpx.post(
    ${url},
    json={"clips": [clip]},${keyed ? '\n    headers={"Authorization": f"Bearer {KEY}"},' : ""}
)
print(reply.json()["results"][0]["label"])`,
    JavaScript: `const channels = ${listed(channels, "  ")};
const clip = { channels, rate: ${rate}, frames }; // a row of numbers a frame
const reply = await fetch(${url}, {
  method: "POST",
  headers: { "Content-Type": "application/json"${keyed ? ", Authorization: `Bearer ${token}`" : ""} },
  body: JSON.stringify({ clips: [clip] }),
});
console.log((await reply.json()).results[0].label);`,
    Shell: curl(name, "classify", "clip.csv"),
  };
}

const route = (name: string, verb: string) => BASE + modelPath(name, verb);

function curl(name: string, verb: string, file: string): string {
  const header = key.get() ? ' -H "Authorization: Bearer $KEY"' : "";
  return `curl${header} -F files=@${file} ${word(route(name, verb))}`;
}
