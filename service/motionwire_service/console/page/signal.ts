/** Frames in memory, with their times: a whole recording, or the latest part of a stream. */

import type { Row } from "motionwire-client";
import type { Run } from "./draw/timeline";
import { type LabelledFrames, TIMING } from "./generated";
import { clamp } from "./numbers";

/** Times are seconds on the source's own clock, as in a segment and in a label file. */
export class Signal {
  /** The frames held are those from `first` up to `end`. */
  first = 0;
  end = 0;
  /** The frame at which the source's clock was last set back. No earlier one is held. */
  setBackAt = 0;
  readonly #values: Float32Array;
  /** When each frame starts. They never decrease. */
  readonly #starts: Float64Array;
  #stamp = { time: NaN, shared: 0 };

  private constructor(
    readonly channels: string[],
    readonly rate: number,
    values: Float32Array,
    starts: Float64Array,
  ) {
    this.#values = values;
    this.#starts = starts;
  }

  /** With no `starts`, the frames are counted by the rate. */
  static whole(channels: string[], rate: number, values: Float32Array, starts?: Float64Array) {
    const length = values.length / channels.length;
    starts ??= new Float64Array(length).map((_, frame) => frame / rate);
    return Object.assign(new Signal(channels, rate, values, starts), { end: length });
  }

  /** Holds the last `seconds` of what is put into it. */
  static recent(channels: string[], rate: number, seconds: number): Signal {
    const length = Math.ceil(seconds * rate);
    const values = new Float32Array(length * channels.length);
    return new Signal(channels, rate, values, new Float64Array(length));
  }

  /** NaN where the value is missing or no longer held. */
  at(frame: number, channel: number): number {
    if (frame < this.first || frame >= this.end) return NaN;
    return this.#values[(frame % this.#starts.length) * this.channels.length + channel]!;
  }

  row(frame: number): Float32Array {
    const start = (frame % this.#starts.length) * this.channels.length;
    return this.#values.subarray(start, start + this.channels.length);
  }

  /** When a frame starts. Those that are not held are taken to come at the rate. */
  time(frame: number): number {
    if (!this.end) return frame / this.rate;
    const held = clamp(frame, this.first, this.end - 1);
    return this.#starts[held % this.#starts.length]! + (frame - held) / this.rate;
  }

  /** When the frames before `end` are over: just after the last, even where a gap follows. */
  endTime(end: number): number {
    return Math.min(this.time(end), this.time(end - 1) + TIMING.LONGEST_FRAME / this.rate);
  }

  timed({ label, start, end }: LabelledFrames): Run {
    return { label, start: this.time(start), end: this.endTime(end) };
  }

  /** The last frame held that has started by `time`, or else the first. */
  frameAt(time: number): number {
    let [low, high] = [this.first, this.end - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.time(middle) <= time) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The nearest boundary between frames, as the frame that follows it. */
  boundaryAt(time: number): number {
    const frame = this.frameAt(time);
    return time < (this.time(frame) + this.endTime(frame + 1)) / 2 ? frame : frame + 1;
  }

  /** Whether the source fell silent between two frames, for longer than a model bridges. */
  hasGap(from: number, to: number): boolean {
    const dropout = Math.max(TIMING.DROPOUT_SECONDS, TIMING.GAP_FRAMES / this.rate);
    return this.time(to) - this.time(from) - (to - from - 1) / this.rate > dropout;
  }

  /** Frames that it has had already are passed over. */
  put(seq: number, rows: readonly Row[], times?: ArrayLike<number> | null): void {
    for (let n = Math.max(0, this.end - seq); n < rows.length; n++) {
      const frame = seq + n;
      let time = times ? this.#spread(times[n]!) : this.time(frame);
      const last = this.end ? this.time(this.end - 1) : -Infinity;
      if (time < last - TIMING.STEP_BACK_SECONDS) this.first = this.setBackAt = frame;
      else time = Math.max(time, last);
      if (frame > this.end) this.first = frame;
      this.row(frame).set(Array.from(rows[n]!, (value) => value ?? NaN));
      this.#starts[frame % this.#starts.length] = time;
      this.end = frame + 1;
      this.first = Math.max(this.first, this.end - this.#starts.length);
    }
  }

  /** Frames that share a time follow it at the rate, as they do for the server. */
  #spread(time: number): number {
    this.#stamp = { time, shared: time === this.#stamp.time ? this.#stamp.shared + 1 : 0 };
    return time + this.#stamp.shared / this.rate;
  }
}
