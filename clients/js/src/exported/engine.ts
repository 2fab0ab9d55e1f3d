/**
 * A model's instance of the engine. Its memory holds:
 *
 *     the engine's constants | its stack | the model's tables | one session | the caller's frames
 *
 * A page may have only about a hundred memories, so a model's sessions take turns in this one.
 */

import type { Contents, Header } from "./file.js";

const PAGE_BYTES = 65536;
const STACK_BYTES = 4 * PAGE_BYTES;

/** A session's bytes, which it keeps while another has the turn. */
export interface Tenant {
  readonly bytes: number;
  kept?: Uint8Array;
}

const aligned = (place: number) => Math.ceil(place / 16) * 16;

export class Engine {
  readonly header: Header;
  /** These three are places in the memory. */
  readonly tables: number;
  readonly session: number;
  readonly input: number;
  /** See `motionwire/export/driver.py`. */
  readonly call: (...numbers: number[]) => number;
  view: DataView;
  readonly #memory: WebAssembly.Memory;
  #tenant?: Tenant;

  constructor({ header, tables, engine, engineBytes }: Contents) {
    const largest = Math.max(...[...header.sources, ...header.forms].map((s) => s.session_bytes));
    this.header = header;
    this.tables = aligned(engineBytes + STACK_BYTES);
    this.session = aligned(this.tables + tables.length);
    this.input = aligned(this.session + largest);
    this.#memory = new WebAssembly.Memory({ initial: Math.ceil(this.input / PAGE_BYTES) + 1 });
    this.view = new DataView(this.#memory.buffer);
    new Uint8Array(this.#memory.buffer).set(tables, this.tables);
    const env: WebAssembly.ModuleImports = {
      __linear_memory: this.#memory,
      __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, this.tables),
      __indirect_function_table: new WebAssembly.Table({ element: "anyfunc", initial: 0 }),
      fmod: (x: number, y: number) => x % y,
    };
    // C's other maths functions have JavaScript's names, with an `f` for single precision.
    for (const { name } of WebAssembly.Module.imports(engine)) {
      env[name] ??= Math[name.replace(/f$/, "") as "exp"];
    }
    this.call = new WebAssembly.Instance(engine, { env }).exports.call as Engine["call"];
  }

  giveTurnTo(tenant: Tenant): void {
    const last = this.#tenant;
    if (last === tenant) return;
    const place = new Uint8Array(this.view.buffer, this.session);
    if (last) (last.kept ??= new Uint8Array(last.bytes)).set(place.subarray(0, last.bytes));
    if (tenant.kept) place.set(tenant.kept);
    this.#tenant = tenant;
  }

  /** Grow the memory, if it ends before this place. */
  reach(end: number): void {
    if (end <= this.view.byteLength) return;
    this.#memory.grow(Math.ceil((end - this.view.byteLength) / PAGE_BYTES));
    this.view = new DataView(this.#memory.buffer);
  }
}
