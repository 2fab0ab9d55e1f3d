/** What the dashboard shows of a session: every segment, and the rest only of late. */

import type { ExerciseSet, ModelInfo, Row, Segment, Update } from "motionwire-client";
import { type Palette, palette } from "../draw/colours";
import type { Run } from "../draw/timeline";
import type { Figure, LabelledFrames } from "../generated";
import { isCounter } from "../models/kinds";
import { Signal } from "../signal";
import { Activity } from "./activity";

export const TRACES_S = 8;
const RUNS = 1000;
const NOTICES = 5;
const LATENCIES = 60;
/** Frames come in bursts. The picture eases after them with this time constant. */
const EASE_MS = 70;

interface About {
  actions: string[];
  channels: string[];
  rate: number;
  figure: Figure | null;
  /** Whether its segments are repetitions. */
  counting: boolean;
}

/** Times are seconds on the source's own clock. */
export class History {
  readonly actions: string[];
  readonly figure: Figure | null;
  readonly signal: Signal;
  readonly hue: Palette;
  readonly segments: Segment[] = [];
  /** Each as of its latest repetition. */
  readonly sets: ExerciseSet[] = [];
  readonly counts = new Map<string, number>();
  /** Since the clock was last set back. `truth` has the labels that came with the source. */
  tracks = noTracks();
  counting: boolean;
  activity: Activity;
  notices: string[] = [];
  update?: Update;
  #head = 0;
  /** The first frame whose time is known, and the time that this gives the first of all. */
  #earliest = { frame: Infinity, began: 0 };
  /** The frames before this one have their live label. */
  #labelled = 0;
  #expected: (LabelledFrames & { run?: Run })[] = [];
  #shown = { time: 0, at: 0 };
  #sent: { end: number; at: number }[] = [];
  #latencies: number[] = [];

  constructor({ actions, channels, rate, figure, counting }: About) {
    this.actions = actions;
    this.figure = figure;
    this.counting = counting;
    // Longer than the traces, so that their scale remembers the last big movement.
    this.signal = Signal.recent(channels, rate, 2.5 * TRACES_S);
    this.hue = palette(actions);
    this.activity = new Activity(0, rate);
  }

  get began(): number {
    return this.#earliest.began;
  }

  /** The end of the last frame. For a session that is over, only its segments say when that was. */
  get now(): number {
    const last = this.segments.at(-1);
    if (this.signal.end || !last) return this.signal.time(this.#head);
    return last.end_time + (this.#head - last.end) / this.signal.rate;
  }

  /** The median milliseconds from sending frames to their update, of late. */
  get latency(): number | undefined {
    return [...this.#latencies].sort((a, b) => a - b)[this.#latencies.length >> 1];
  }

  /** The time that the picture has reached. */
  cursor(moving: boolean): number {
    const [at, now] = [performance.now(), this.now];
    const behind = Math.max(0, Math.min(now - this.#shown.time, 1));
    const left = moving ? behind * Math.exp((this.#shown.at - at) / EASE_MS) : 0;
    this.#shown = { time: now - left, at };
    return this.#shown.time;
  }

  /** The session is found to have `frames` already. They say nothing of whether it is live. */
  join(frames: number): void {
    this.#head = Math.max(this.#head, frames);
    this.activity = new Activity(frames, this.signal.rate);
  }

  /** Labels for the frames to come, counted from the next one. */
  expect(intervals: LabelledFrames[]): void {
    const next = this.signal.end;
    for (const { label, start, end } of intervals) {
      this.#expected.push({ label, start: next + start, end: next + end });
    }
  }

  addFrames(seq: number, rows: readonly Row[], times?: ArrayLike<number> | null): void {
    const { signal } = this;
    const { setBackAt } = signal;
    signal.put(seq, rows, times);
    if (signal.setBackAt !== setBackAt) this.#beginAgain(signal.time(signal.first));
    this.#anchor(signal.first, signal.time(signal.first));
    this.#head = Math.max(this.#head, signal.end);
    this.activity.reach(signal.end);
    this.#revealTruth();
  }

  /** Frames that this page is sending, so that their latency is known. */
  addSent(rows: readonly Row[], times?: ArrayLike<number>): void {
    this.addFrames(this.signal.end, rows, times);
    this.#sent.push({ end: this.signal.end, at: performance.now() });
  }

  /** `since` is the first frame that it answers, where updates before it may have been missed. */
  addUpdate(update: Update, since = 0): void {
    const [first, end] = [Math.max(since, this.update?.ack ?? 0), update.ack];
    if (end < first) return;
    this.update = update;
    this.#head = Math.max(this.#head, end);
    this.note(update.notices);
    if (end > Math.max(first, this.signal.setBackAt)) this.#addLabel(update, first);
    while (this.#sent[0] && this.#sent[0].end <= end) {
      this.#latencies.push(performance.now() - this.#sent.shift()!.at);
    }
    this.#latencies = this.#latencies.slice(-LATENCIES);
  }

  addSegment(segment: Segment): void {
    const { label, start_time: start, end_time: end, set } = segment;
    this.#head = Math.max(this.#head, segment.end);
    this.segments.push(segment);
    this.counts.set(label, (this.counts.get(label) ?? 0) + 1);
    if (segment.start >= this.signal.setBackAt) {
      // A watcher who comes later learns only from the segments that the clock was set back.
      if (start < (this.tracks.final.at(-1)?.start ?? start)) this.#beginAgain(start);
      this.#anchor(segment.start, start);
      this.tracks.final.push({ label, start, end });
    }
    if (!set) return;
    this.counting = true;
    if (this.sets.at(-1)?.index === set.index) this.sets.pop();
    this.sets.push(set);
  }

  note(notices: readonly string[]): void {
    if (notices.length) this.notices = [...new Set([...this.notices, ...notices])].slice(-NOTICES);
  }

  #anchor(frame: number, time: number): void {
    if (frame >= this.#earliest.frame) return;
    this.#earliest = { frame, began: time - frame / this.signal.rate };
  }

  #beginAgain(time: number): void {
    this.tracks = noTracks();
    this.#earliest = { frame: 0, began: time };
  }

  /** A label is for the frames that its update answers, back to any gap among them. */
  #addLabel({ label, primitive, ack }: Update, first: number): void {
    const { signal, tracks } = this;
    let from = ack - 1;
    while (from > first && !signal.hasGap(from - 1, from)) from--;
    const span = { label, start: signal.time(from), end: signal.endTime(ack) };
    const unbroken = from === this.#labelled && !signal.hasGap(from - 1, from);
    const add = unbroken ? extend : append;
    add(tracks.live, span);
    add(tracks.primitives, { ...span, primitive });
    this.#labelled = ack;
  }

  #revealTruth(): void {
    const { signal } = this;
    for (let next; (next = this.#expected[0]) && next.start < signal.end; this.#expected.shift()) {
      if (!next.run) append(this.tracks.truth, (next.run = signal.timed(next)));
      next.run.end = signal.endTime(Math.min(next.end, signal.end));
      if (next.end > signal.end) return;
    }
  }
}

/** What a dashboard shows before its session. */
export function blank(model?: ModelInfo): History {
  const { classes: actions = [], channels = [], rate = 1 } = model ?? {};
  const counting = Boolean(model && isCounter(model));
  return new History({ actions, channels, rate, figure: null, counting });
}

function noTracks(): Record<"final" | "live" | "primitives" | "truth", Run[]> {
  return { final: [], live: [], primitives: [], truth: [] };
}

function extend(runs: Run[], run: Run): void {
  const last = runs.at(-1);
  if (last?.label === run.label && last.primitive === run.primitive) last.end = run.end;
  else append(runs, run);
}

function append(runs: Run[], run: Run): void {
  if (runs.push(run) > RUNS) runs.shift();
}
