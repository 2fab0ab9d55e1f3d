/** One session's calls to its engine, and the results of the last. */

import type { Engine, Tenant } from "./engine.js";
import type { Header, Source } from "./file.js";

export class Machine {
  readonly #engine: Engine;
  readonly #source: Source;
  readonly #tenant: Tenant;
  #frames = 0;

  constructor(engine: Engine, source: Source) {
    this.#engine = engine;
    this.#source = source;
    this.#tenant = { bytes: source.session_bytes };
  }

  /** Where to write the times and the frames of the next calls. */
  room(frameCount: number, timeCount: number): { frames: Float32Array; times: Float64Array } {
    const engine = this.#engine;
    const values = frameCount * this.#source.channels.length;
    this.#frames = engine.input + 8 * timeCount;
    engine.reach(this.#frames + 4 * values);
    return {
      frames: new Float32Array(engine.view.buffer, this.#frames, values),
      times: new Float64Array(engine.view.buffer, engine.input, timeCount),
    };
  }

  /** Give a command so many of the frames and times that were written, from number `first`. */
  call(command: keyof Header["commands"], first: number, frames: number, times: number): number {
    const engine = this.#engine;
    engine.giveTurnTo(this.#tenant);
    const answer = engine.call(
      engine.tables + this.#source.layout_place,
      engine.tables,
      engine.session,
      engine.header.commands[command],
      this.#frames + 4 * first * this.#source.channels.length,
      frames,
      engine.input + 8 * first,
      times,
    );
    if (answer < 0) throw new Error("the engine failed, which is a fault of Motionwire");
    return answer;
  }

  /** A record of one of the session's arrays. */
  record<Name extends string>(array: string, number = 0): Record<Name, number> {
    const fields = this.#engine.header.records[array]!;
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
    this.#engine.view.setFloat32(this.#place("weights") + 4 * place, weight, true);
  }

  #place(array: string): number {
    return this.#engine.session + this.#source.places[array]!;
  }

  #number(at: number, whole: boolean): number {
    const { view } = this.#engine;
    if (!whole) return view.getFloat64(at, true);
    return view.getUint32(at, true) + 2 ** 32 * view.getInt32(at + 4, true);
  }
}
