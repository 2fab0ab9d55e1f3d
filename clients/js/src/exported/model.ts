/** A model that `motionwire export` wrote. It runs here, with no server. */

import { BadModel, ServerError } from "../errors.js";
import { Engine } from "./engine.js";
import { type Contents, unpack } from "./file.js";
import { Session, type SessionOptions } from "./session.js";

/** An export's two files, where an app fetches or bundles them itself. */
export interface ModelFiles {
  model: Uint8Array | ArrayBuffer;
  engine: Uint8Array | ArrayBuffer;
}

export interface LoadOptions {
  /** An API key, for a server's `/v1/models/NAME/export`. */
  token?: string;
}

interface Node {
  getBuiltinModule?(name: "node:fs/promises"): { readFile(file: URL): Promise<Uint8Array> };
}

export class Model {
  readonly version: string;
  /** The labels that it can give. */
  readonly actions: readonly string[];
  /** Those of training. The built-in counter has none. */
  readonly channels: readonly string[];
  /** Frames a second in training. */
  readonly rate: number;
  readonly #engine: Engine;

  /** Made by `loadModel`. */
  constructor(contents: Contents) {
    this.#engine = new Engine(contents);
    this.version = contents.header.version;
    this.actions = contents.header.actions;
    this.channels = contents.header.channels;
    this.rate = contents.header.rate;
  }

  /** Begin a stream. */
  session(options: SessionOptions = {}): Session {
    return new Session(this.#engine, options);
  }
}

/** Load an export from the address of its folder, or from its files' bytes. */
export async function loadModel(
  from: string | URL | ModelFiles,
  options: LoadOptions = {},
): Promise<Model> {
  if (typeof from !== "string" && !(from instanceof URL)) {
    return new Model(await unpack(new Uint8Array(from.model), new Uint8Array(from.engine)));
  }
  const address = String(from).replace(/\/*$/, "/");
  const base = globalThis.location?.href;
  if (!base && !/^[a-z]{2,}:/i.test(address)) {
    throw new BadModel(
      `${from} is not an address: give a folder as new URL(path, import.meta.url)`,
    );
  }
  const folder = new URL(address, base);
  return loadFiles(new URL("model.bin", folder), new URL("engine.wasm", folder), options);
}

export async function loadFiles(model: URL, engine: URL, options: LoadOptions): Promise<Model> {
  return new Model(
    await unpack(...(await Promise.all([read(model, options), read(engine, options)]))),
  );
}

async function read(file: URL, { token }: LoadOptions): Promise<Uint8Array> {
  const unread = (cause: Error): never => {
    throw new BadModel(
      `cannot read ${file.origin.replace("null", "")}${file.pathname}: ${cause.message}`,
    );
  };
  // Not imported, which would trouble a page's bundler.
  const files = (globalThis as { process?: Node }).process?.getBuiltinModule?.("node:fs/promises");
  if (files && file.protocol === "file:") return files.readFile(file).catch(unread);
  const headers: HeadersInit = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(file, { headers }).catch(unread);
  if (response.ok) return new Uint8Array(await response.arrayBuffer().catch(unread));
  const refusal = await response.json().catch(() => undefined);
  if (refusal?.type === "error") throw new ServerError(refusal);
  return unread(new Error(`the answer was ${response.status}`));
}
