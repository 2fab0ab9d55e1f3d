/** One stream through an exported model. The engine decides, and this copies numbers and words. */

import { checkShape, type Row, valueOf } from "../binary.js";
import { ProtocolError } from "../errors.js";
import type { ExerciseSet, Repetition, Segment, Start, Update } from "../generated.js";
import type { Engine } from "./engine.js";
import type { Header } from "./file.js";
import { Machine } from "./machine.js";
import { described, find, type Found } from "./sources.js";
import { filled, type Notice, worded } from "./words.js";

/** As in the protocol's `start`. By default the frames are as in training. */
export type SessionOptions = Partial<
  Pick<Start, "channels" | "rate" | "units" | "layout" | "min_confidence">
>;

type Numbers<Message> = Exclude<keyof Message, "label"> | "action";
type Reading = Numbers<Update> | "silent" | "in_set" | "low_rate";

// A browser swaps in the engine's optimised code only between two calls.
const FRAMES_A_CALL = 256;

export class Session {
  /** The number of frames so far. */
  next = 0;
  /** Final segments so far, by action. */
  counts: Record<string, number> = {};
  readonly #header: Header;
  readonly #found: Found;
  readonly #machine: Machine;
  readonly #width: number;
  readonly #rate: number;
  #notices: string[];

  /** Made by `Model.session`. */
  constructor(engine: Engine, options: SessionOptions) {
    const header = (this.#header = engine.header);
    const channels = options.channels ?? header.default_channels;
    if (!Array.isArray(channels) || channels.some((name) => typeof name !== "string")) {
      throw new ProtocolError("channels must be an array of names");
    }
    if (typeof (options.units ?? {}) !== "object" || typeof (options.layout ?? "") !== "string") {
      throw new ProtocolError('units must be an object such as { acc: "g" }, and layout a name');
    }
    const rate = (this.#rate = options.rate ?? header.rate);
    const least = options.min_confidence ?? header.min_confidence;
    this.#width = channels.length;
    this.#found = find(header, described(header, channels, options));
    this.#notices = this.#found.notices;

    const machine = (this.#machine = new Machine(engine, this.#found.source));
    machine.room(0, 2).times.set([rate, least]);
    const refusal = machine.call("BEGIN", 0, 0, 2);
    if (refusal) throw this.#refused(refusal, { value: least });
    this.#found.factors.forEach((factor, place) => machine.setWeight(place, factor));
    if (machine.record<Reading>("update").low_rate) {
      this.#notices.push(filled(header.words.low_rate, { rate, trained: header.rate }));
    }
  }

  /** Take frames, a row each, with `times` in seconds if the source has a clock. */
  push(frames: readonly Row[], times?: ArrayLike<number>): Update {
    const machine = this.#machine;
    this.#write(frames, times);
    const refusal = machine.call("CHECK", 0, 0, times?.length ?? 0);
    if (refusal) throw this.#refused(refusal, machine.record("stamps"));
    const segments: Segment[] = [];
    let now: Record<Reading, number>;
    let at = 0;
    do {
      const count = Math.min(frames.length - at, FRAMES_A_CALL);
      at += machine.call("PUSH", at, count, times ? count : 0);
      now = this.#collect(segments);
    } while (at < frames.length);
    this.next = now.ack;
    const actions = this.#header.actions;
    return {
      type: "update",
      ack: now.ack,
      label: actions[now.action - 1] ?? null,
      confidence: now.confidence,
      posterior: Object.fromEntries(actions.map((label, at) => [label, machine.posterior(at + 1)])),
      primitive: now.primitive,
      stage: now.stage,
      elapsed: now.elapsed,
      progress: now.progress,
      boundary: now.boundary,
      segments,
      counts: this.counts,
      notices: this.takeNotices(),
      signatures: [],
      set: now.in_set ? this.#set("set", 0) : null,
    };
  }

  /** Settle what is open, and give the last segments. The session takes no more frames. */
  end(): Segment[] {
    const segments: Segment[] = [];
    this.#machine.call("END", 0, 0, 0);
    this.#collect(segments);
    return segments;
  }

  /** Those that no update has carried, as after `end`. */
  takeNotices(): string[] {
    return this.#notices.splice(0);
  }

  #write(frames: readonly Row[], times: ArrayLike<number> | undefined): void {
    checkShape(this.next, frames, times, this.#width);
    const { columns } = this.#found;
    const room = this.#machine.room(frames.length, times?.length ?? 0);
    for (let number = 0, at = 0; number < frames.length; number++) {
      const row = frames[number]!;
      if (times) room.times[number] = typeof times[number] === "number" ? times[number]! : NaN;
      for (const column of columns) room.frames[at++] = valueOf(row, column, this.next + number);
    }
  }

  /** Add what the last call made final to `segments`, and keep its notices. */
  #collect(segments: Segment[]): Record<Reading, number> {
    const machine = this.#machine;
    const now = machine.record<Reading>("update");
    for (let number = 0; number < now.segments; number++) segments.push(this.#segment(number));
    if (now.notices) {
      const found = Array.from({ length: now.notices }, (_, n) =>
        machine.record<keyof Notice>("notices", n),
      );
      this.#notices.push(...worded(this.#header.words, this.#found.parts, found, now.silent));
    }
    return now;
  }

  #segment(number: number): Segment {
    const machine = this.#machine;
    const { action, ...numbers } = machine.record<Numbers<Segment>>("segments", number);
    const label = this.#header.actions[action - 1]!;
    const counts = "sets" in this.#header.records;
    this.counts = { ...this.counts, [label]: machine.count(action) };
    return {
      ...numbers,
      label,
      repetition: counts ? machine.record<keyof Repetition>("repetitions", number) : null,
      set: counts ? this.#set("sets", number) : null,
    };
  }

  #set(array: string, number: number): ExerciseSet {
    const { action, rest, ...numbers } = this.#machine.record<Numbers<ExerciseSet>>(array, number);
    const label = this.#header.actions[action - 1]!;
    return { ...numbers, label, rest: Number.isNaN(rest) ? null : rest };
  }

  #refused(code: number, values: Record<string, number>): ProtocolError {
    const words = this.#header.words.refusals[code]!;
    return new ProtocolError(filled(words, { ...values, rate: this.#rate }));
  }
}
