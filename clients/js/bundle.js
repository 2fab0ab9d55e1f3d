// Bundle the client as an export's index.mjs, with its types in one file. Run `tsc` first.
// With --check, fail if what is committed is stale.

import { readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const STATIC = new URL("../../models/motionwire/export/static/", import.meta.url);
const DIST = new URL("dist/", import.meta.url);
const BANNER = "// Made by motionwire export. The source is Motionwire's clients/js (MIT licence).";

const { outputFiles, metafile } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["src/exported/entry.ts"],
  banner: { js: BANNER },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["es2022", "safari16"],
  metafile: true,
  write: false,
});
const [{ exports }] = Object.values(metafile.outputs);

/** A module's declarations, in one scope with the others'. What the bundle lacks is only a type. */
async function declarations(name) {
  return (await readFile(new URL(name, DIST), "utf8"))
    .replace(/^(import|export) [^;(]*from "\..*\n|^export \{\};\n/gm, "")
    .replace(/^export (declare (const|function|class) (\w+))/gm, (whole, rest, kind, value) => {
      if (exports.includes(value)) return whole;
      return kind === "class" ? `export type { ${value} };\n${rest}` : rest;
    });
}

const modules = (await readdir(DIST, { recursive: true })).filter((n) => n.endsWith(".d.ts"));
const types = [`${BANNER}\n`, ...(await Promise.all(modules.sort().map(declarations)))].join("");

for (const [name, text] of [
  ["index.mjs", outputFiles[0].text],
  ["index.d.mts", types],
]) {
  const file = new URL(name, STATIC);
  if (!process.argv.includes("--check")) {
    await writeFile(file, text);
  } else if (text !== (await readFile(file, "utf8").catch(() => ""))) {
    console.error(
      `${file.pathname} does not match its source: run \`npm run build\` and commit it`,
    );
    process.exitCode = 1;
  }
}
