/**
 * One session's instance of the engine, in a memory of its own:
 *
 *     the engine's constants | its stack | the model's tables | the session | the caller's frames
 */

import type { Contents, Header, Source } from "./file.js";

const PAGE_BYTES = 65536;
const STACK_BYTES = 4 * PAGE_BYTES;

type Call = (...numbers: number[]) => number;
const aligned = (place: number) => Math.ceil(place / 16) * 16;

export class Machine {
  readonly #header: Header;
  readonly #source: Source;
  readonly #memory: WebAssembly.Memory;
  readonly #call: Call;
  readonly #tables: number;
  readonly #session: number;
  readonly #times: number;
  #frames = 0;
  #view: DataView;

  constructor({ header, tables, engine, engineBytes }: Contents, source: Source) {
    this.#header = header;
    this.#source = source;
    this.#tables = aligned(engineBytes + STACK_BYTES);
    this.#session = aligned(this.#tables + tables.length);
    this.#times = aligned(this.#session + source.session_bytes);
    this.#memory = new WebAssembly.Memory({ initial: Math.ceil(this.#times / PAGE_BYTES) + 1 });
    this.#view = new DataView(this.#memory.buffer);
    new Uint8Array(this.#memory.buffer).set(tables, this.#tables);
    const env: WebAssembly.ModuleImports = {
      __linear_memory: this.#memory,
      __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, this.#tables),
      __indirect_function_table: new WebAssembly.Table({ element: "anyfunc", initial: 0 }),
      fmod: (x: number, y: number) => x % y,
    };
    // C's other maths functions have JavaScript's names, with an `f` for single precision.
    for (const { name } of WebAssembly.Module.imports(engine)) {
      env[name] ??= Math[name.replace(/f$/, "") as "exp"];
    }
    this.#call = new WebAssembly.Instance(engine, { env }).exports.call as Call;
  }

  /** Where to write the times and the frames of the next calls. */
  room(frameCount: number, timeCount: number): { frames: Float32Array; times: Float64Array } {
    const values = frameCount * this.#source.channels.length;
    this.#frames = this.#times + 8 * timeCount;
    const lacking = this.#frames + 4 * values - this.#view.byteLength;
    if (lacking > 0) {
      this.#memory.grow(Math.ceil(lacking / PAGE_BYTES));
      this.#view = new DataView(this.#memory.buffer);
    }
    return {
      frames: new Float32Array(this.#view.buffer, this.#frames, values),
      times: new Float64Array(this.#view.buffer, this.#times, timeCount),
    };
  }

  /** Give a command so many of the frames and times that were written, from number `first`. */
  call(command: keyof Header["commands"], first: number, frames: number, times: number): number {
    const answer = this.#call(
      this.#tables + this.#source.layout_place,
      this.#tables,
      this.#session,
      this.#header.commands[command],
      this.#frames + 4 * first * this.#source.channels.length,
      frames,
      this.#times + 8 * first,
      times,
    );
    if (answer < 0) throw new Error("the engine failed, which is a fault of Motionwire");
    return answer;
  }

  /** A record of one of the session's arrays. */
  record<Name extends string>(array: string, number = 0): Record<Name, number> {
    const fields = this.#header.records[array]!;
    const start = this.#place(array) + 8 * fields.length * number;
    const record: Record<string, number> = {};
    for (const [name, place, whole] of fields) record[name] = this.#number(start + place, whole);
    return record;
  }

  posterior(action: number): number {
    return this.#number(this.#place("posterior") + 8 * action, false);
  }

  count(action: number): number {
    return this.#number(this.#place("counts") + 8 * action, true);
  }

  setWeight(place: number, weight: number): void {
    this.#view.setFloat32(this.#place("weights") + 4 * place, weight, true);
  }

  #place(array: string): number {
    return this.#session + this.#source.places[array]!;
  }

  #number(at: number, whole: boolean): number {
    if (!whole) return this.#view.getFloat64(at, true);
    return this.#view.getUint32(at, true) + 2 ** 32 * this.#view.getInt32(at + 4, true);
  }
}
