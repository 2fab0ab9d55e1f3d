/** Programs that use a model, and run as they are. Names go in as quoted strings, whatever they hold. */

import type { ModelInfo } from "motionwire-client";
import { BASE, modelPath } from "../server";
import { isBuiltIn, isCounter } from "./kinds";

export const LANGUAGES = ["Python", "JavaScript", "Shell"] as const;
type Snippets = Record<(typeof LANGUAGES)[number], string>;

/** What a program needs in order to be let in, and to trust the server. */
export interface Door {
  keyed: boolean;
  /** The server's own certificate authority, as PEM. */
  authority?: string | null;
}

const VARIABLE = "MOTIONWIRE_TOKEN";
const AUTHORITY_FILE = "motionwire-authority.pem";
const LINE = 110;
/** An example, for the model that takes any. */
const WRIST = { channels: ["acc_x", "acc_y", "acc_z"], rate: 50 };
const SECONDS = 3;
const NOISE = "Noise, in place of your motion: a row a frame, and a number for each channel.";

/** Python reads a JSON string as JavaScript does. */
const quoted = (text: string) => JSON.stringify(text);
const word = (text: string) =>
  /^[\w:/.][\w:/.-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
/** Those that are there, a line or more each. */
const lines = (...parts: (string | false | null | undefined)[]) =>
  parts.filter((part) => typeof part === "string").join("\n");

function listed(names: string[], indent: string): string {
  const rows = [""];
  for (const name of names.map(quoted)) {
    if (rows.at(-1)!.length + name.length > LINE) rows.push("");
    rows[rows.length - 1] += `${name}, `;
  }
  if (rows.length === 1) return `[${rows[0]!.slice(0, -2)}]`;
  return `[\n${rows.map((row) => `${indent}${row.trimEnd()}\n`).join("")}]`;
}

export function snippets(model: ModelInfo, door: Door): Snippets {
  const example = isBuiltIn(model) ? WRIST : model;
  const use = { ...door, model, channels: example.channels, rate: Number(example.rate.toFixed(3)) };
  return { Python: python(use), JavaScript: javaScript(use), Shell: shell(use) };
}

interface Use extends Door {
  model: ModelInfo;
  channels: string[];
  rate: number;
}

const streams = ({ kind }: ModelInfo) => kind === "stream";
const route = (model: ModelInfo) =>
  BASE + modelPath(model.name, streams(model) ? "segment" : "classify");
const shown = (model: ModelInfo) =>
  isCounter(model)
    ? { detail: "set.count", totals: "sets" }
    : { detail: "confidence", totals: "counts" };

function python({ model, channels, rate, keyed, authority }: Use): string {
  const { detail, totals } = shown(model);
  const streaming = `with connect(${quoted(BASE)}, ${quoted(model.name)}, channels, ${rate}${keyed ? ", token=token" : ""}) as stream:
    for frame in frames:
        update = stream.push([frame])
        for segment in update.segments:  # react to these; update.label is for display
            print(segment.label, segment.${detail})
    print(stream.end().${totals})`;
  const classifying = `body = {"clips": [{"channels": channels, "rate": ${rate}, "frames": frames}]}
headers = {"Content-Type": "application/json"${keyed ? ', "Authorization": f"Bearer {token}"' : ""}}
with urlopen(Request(${quoted(route(model))}, json.dumps(body).encode(), headers)) as reply:
    (result,) = json.load(reply)["results"]
print(result["label"] or result["reason"] or result["error"])`;
  return lines(
    keyed && `# Put your API key in the environment variable ${VARIABLE}.`,
    !streams(model) && "import json",
    (keyed || authority) && "import os",
    "import random",
    authority && "from pathlib import Path",
    streams(model)
      ? "\nfrom motionwire_client.blocking import connect\n"
      : "from urllib.request import Request, urlopen\n",
    authority &&
      `# Trust this server's own certificate.
Path("${AUTHORITY_FILE}").write_text("""${authority}""")
os.environ["SSL_CERT_FILE"] = "${AUTHORITY_FILE}"
`,
    keyed && `token = os.environ["${VARIABLE}"]`,
    `channels = ${listed(channels, "    ")}
# ${NOISE}
frames = [[random.gauss(0, 1) for _ in channels] for _ in range(${Math.ceil(SECONDS * rate)})]
`,
    streams(model) ? streaming : classifying,
  );
}

function javaScript({ model, channels, rate, keyed, authority }: Use): string {
  const { detail, totals } = shown(model);
  const streaming = `const options = { model: ${quoted(model.name)}, channels, rate: ${rate}${keyed ? ", token" : ""} };
const stream = await connect(${quoted(BASE)}, options);
// React to a segment. The label of an "update" is for display.
stream.on("segment", (segment) => console.log(segment.label, segment.${detail}));
for (const frame of frames) await stream.push([frame]);
console.log((await stream.end()).${totals});`;
  const classifying = `const reply = await fetch(${quoted(route(model))}, {
  method: "POST",
  headers: { "Content-Type": "application/json"${keyed ? ", Authorization: `Bearer ${token}`" : ""} },
  body: JSON.stringify({ clips: [{ channels, rate: ${rate}, frames }] }),
});
if (!reply.ok) throw new Error(await reply.text());
const [result] = (await reply.json()).results;
console.log(result.label ?? result.reason ?? result.error);`;
  return lines(
    `// Run as: node example.mjs${streams(model) ? " (before Node 22, with --experimental-websocket)" : ""}`,
    keyed && `// Put your API key in the environment variable ${VARIABLE}.`,
    authority && 'import { spawnSync } from "node:child_process";',
    authority && 'import { writeFileSync } from "node:fs";',
    streams(model) &&
      `// With no package, save ${BASE}/console/static/motionwire.js and import that.`,
    streams(model) && 'import { connect } from "motionwire-client";',
    "",
    authority &&
      `// Trust this server's own certificate. Node reads it only as it starts, so start again.
if (process.env.NODE_EXTRA_CA_CERTS !== "${AUTHORITY_FILE}") {
  writeFileSync("${AUTHORITY_FILE}", \`${authority}\`);
  process.env.NODE_EXTRA_CA_CERTS = "${AUTHORITY_FILE}";
  const again = [...process.execArgv, ...process.argv.slice(1)];
  process.exit(spawnSync(process.execPath, again, { stdio: "inherit" }).status);
}
`,
    keyed && `const token = process.env.${VARIABLE};`,
    `const channels = ${listed(channels, "  ")};
// ${NOISE}
const frames = Array.from({ length: ${Math.ceil(SECONDS * rate)} }, () => channels.map(Math.random));
`,
    streams(model) ? streaming : classifying,
  );
}

function shell({ model, keyed, authority }: Use): string {
  const words = [
    "curl",
    authority && `--cacert ${AUTHORITY_FILE}`,
    keyed && `-H "Authorization: Bearer $${VARIABLE}"`,
    `-F files=@${streams(model) ? "recording" : "clip"}.csv`,
    word(route(model)),
  ];
  return lines(
    authority && `cat > ${AUTHORITY_FILE} <<'END'\n${authority}END`,
    words.filter(Boolean).join(" "),
  );
}
