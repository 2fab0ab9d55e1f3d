/** Frames in memory: a whole recording, or the latest part of a stream. */

import type { Row } from "motionwire-client";
import type { Motion, Motions } from "./generated";
import type { Reading } from "./parts/ReadingOptions";
import { upload } from "./server";

export class Signal {
  /** The frames held are those from `first` up to `end`. */
  first = 0;
  end = 0;
  readonly #capacity: number;

  constructor(
    readonly channels: string[],
    readonly rate: number,
    readonly values: Float32Array,
  ) {
    this.#capacity = values.length / channels.length;
  }

  /** Holds the last `seconds` of what is put into it. */
  static recent(channels: string[], rate: number, seconds: number): Signal {
    const values = new Float32Array(Math.ceil(seconds * rate) * channels.length);
    return new Signal(channels, rate, values);
  }

  /** NaN where the value is missing or no longer held. */
  at(frame: number, channel: number): number {
    if (frame < this.first || frame >= this.end) return NaN;
    return this.values[(frame % this.#capacity) * this.channels.length + channel]!;
  }

  row(frame: number): Float32Array {
    const start = (frame % this.#capacity) * this.channels.length;
    return this.values.subarray(start, start + this.channels.length);
  }

  put(seq: number, rows: readonly Row[]): void {
    if (seq > this.end) this.first = seq;
    rows.forEach((row, n) => this.row(seq + n).set(Array.from(row, (value) => value ?? NaN)));
    this.end = Math.max(this.end, seq + rows.length);
    this.first = Math.max(this.first, this.end - this.#capacity);
  }
}

export interface Recording extends Omit<Motion, "frames" | "times"> {
  signal: Signal;
  times?: Float64Array;
}

export function decode({ frames, times, ...facts }: Motion): Recording {
  const signal = new Signal(facts.channels, facts.rate, new Float32Array(bytes(frames)));
  signal.end = signal.values.length / facts.channels.length;
  return { ...facts, signal, times: times ? new Float64Array(bytes(times)) : undefined };
}

/** The server parses the files. With a `model`, a file that has no clock gets that model's rate. */
export async function read(files: File[], reading: Reading, model?: string) {
  const fields = { ...reading, model };
  const { recordings, problems } = await upload<Motions>("/console/api/read", files, fields);
  return { recordings: recordings.map(decode), problems };
}

export async function readOne(files: File[], reading: Reading, model?: string): Promise<Recording> {
  const { recordings, problems } = await read(files, reading, model);
  if (problems.length) throw new Error(problems[0]);
  if (recordings.length === 1) return recordings[0]!;
  throw new Error(
    `There are ${recordings.length} recordings here: open one at a time, or choose one ` +
      "(option include, or subjects).",
  );
}

function bytes(base64: string): ArrayBuffer {
  const text = atob(base64);
  const decoded = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) decoded[n] = text.charCodeAt(n);
  return decoded.buffer;
}
