/** What the dashboard shows of a session. All of it is bounded, however long the session runs. */

import type { ExerciseSet, Row, Segment, Update } from "motionwire-client";
import { type Palette, palette } from "../draw/colours";
import type { Run } from "../draw/timeline";
import type { Figure } from "../generated";
import { Signal } from "../signal";

export const TIMELINE_S = 30;
export const TRACES_S = 8;
const NOTICES = 5;
const SETS = 5;
const LATENCIES = 60;
/** Frames come in bursts. The picture eases after them with this time constant. */
const EASE_MS = 70;

export class History {
  readonly signal: Signal;
  readonly hue: Palette;
  readonly live: Run[] = [];
  readonly primitives: Run[] = [];
  readonly final: Segment[] = [];
  /** The labels that came with the source. */
  readonly truth: Run[] = [];
  /** Each as of its latest repetition. */
  readonly sets: ExerciseSet[] = [];
  notices: string[] = [];
  counts = new Map<string, number>();
  segmentCount = 0;
  update?: Update;
  #head = 0;
  #shown = { frame: 0, at: 0 };
  #sent: { end: number; at: number }[] = [];
  #latencies: number[] = [];

  constructor(
    readonly actions: string[],
    channels: string[],
    rate: number,
    readonly figure: Figure | null,
    /** Whether its segments are repetitions. */
    public counting: boolean,
  ) {
    // Longer than the traces, so that their scale remembers the last big movement.
    this.signal = Signal.recent(channels, rate, 2.5 * TRACES_S);
    this.hue = palette(actions);
  }

  /** How many frames the session is known to have. */
  get head(): number {
    return this.#head;
  }

  /** The median milliseconds from sending frames to their update, of late. */
  get latency(): number | undefined {
    return [...this.#latencies].sort((a, b) => a - b)[this.#latencies.length >> 1];
  }

  /** The frame that the picture has reached. */
  cursor(moving: boolean): number {
    const at = performance.now();
    const behind = Math.min(this.#head - this.#shown.frame, this.signal.rate);
    const left = moving ? behind * Math.exp((this.#shown.at - at) / EASE_MS) : 0;
    this.#shown = { frame: this.#head - left, at };
    return this.#shown.frame;
  }

  reach(frame: number): void {
    this.#head = Math.max(this.#head, frame);
  }

  addFrames(seq: number, rows: readonly Row[]): void {
    this.signal.put(seq, rows);
    this.reach(this.signal.end);
  }

  /** Frames that this page is sending, so that their latency is known. */
  addSent(rows: readonly Row[]): void {
    this.addFrames(this.signal.end, rows);
    this.#sent.push({ end: this.signal.end, at: performance.now() });
  }

  /** `since` is the first frame that it answers, where updates before it may have been missed. */
  addUpdate(update: Update, since = 0): void {
    const [start, end] = [Math.max(since, this.update?.ack ?? 0), update.ack];
    if (end < start) return;
    const { label, primitive } = update;
    this.#extend(this.live, { label, start, end });
    this.#extend(this.primitives, { label, primitive, start, end });
    this.#trim(this.truth);
    this.update = update;
    this.reach(end);
    this.note(update.notices);
    while (this.#sent[0] && this.#sent[0].end <= end) {
      this.#latencies.push(performance.now() - this.#sent.shift()!.at);
    }
    this.#latencies = this.#latencies.slice(-LATENCIES);
  }

  addSegment(segment: Segment): void {
    this.reach(segment.end);
    this.final.push(segment);
    this.segmentCount++;
    this.counts.set(segment.label, (this.counts.get(segment.label) ?? 0) + 1);
    if (this.final.length > 1000) this.final.shift();
    if (!segment.set) return;
    this.counting = true;
    if (this.sets.at(-1)?.index === segment.set.index) this.sets.pop();
    if (this.sets.push(segment.set) > SETS) this.sets.shift();
  }

  note(notices: readonly string[]): void {
    if (notices.length) this.notices = [...new Set([...this.notices, ...notices])].slice(-NOTICES);
  }

  #extend(runs: Run[], run: Run): void {
    const last = runs.at(-1);
    const same = last?.label === run.label && last.primitive === run.primitive;
    if (same && last.end === run.start) last.end = run.end;
    else runs.push(run);
    this.#trim(runs);
  }

  #trim(runs: Run[]): void {
    const oldest = this.#head - (TIMELINE_S + 2) * this.signal.rate;
    while (runs[0] && runs[0].end < oldest) runs.shift();
  }
}
