/** An exported model's session behind the calls and events of a server's, so an app can use either. */

import { checkTimed, type Row } from "../binary.js";
import { ClientError, ProtocolError } from "../errors.js";
import { Emitter, type Status } from "../events.js";
import type { Classified, Segment, Summary, Update } from "../generated.js";
import { LIMITS } from "../generated.js";
import type { StreamOptions } from "../stream.js";
import type { Model } from "./model.js";
import type { Session } from "./session.js";

export class LocalStream extends Emitter {
  status: Status = "open";
  summary?: Summary;
  /** No server knows it. */
  readonly session = "";
  readonly reconnects = 0;
  readonly verdicts: readonly Classified[] = [];
  readonly #segments: Segment[] = [];
  readonly #session: Session;
  readonly #timed: boolean;

  /** Made by `connect`. */
  constructor(model: Model, options: Partial<StreamOptions>) {
    super();
    for (const name of ["classify", "session"] as const) {
      if (options[name]) throw new ProtocolError(`the option ${name} needs a server`);
    }
    this.#session = model.session(options);
    this.#timed = Boolean(options.timed);
  }

  /** Every final segment so far. */
  get segments(): readonly Segment[] {
    return this.#segments;
  }

  /** Recognise frames, a row each. Their events come once the caller has returned. */
  send(frames: readonly Row[], times?: ArrayLike<number>): void {
    this.#take(frames, times);
  }

  /** It never waits, since nothing queues. */
  async room(): Promise<void> {}

  async push(frames: readonly Row[], times?: ArrayLike<number>): Promise<Update> {
    return this.#take(frames, times);
  }

  /** Settle what is open. */
  async end(): Promise<Summary> {
    if (this.summary) return this.summary;
    this.#checkNotClosed();
    const segments = this.#session.end();
    this.#keep(segments);
    const sets = new Map(this.#segments.flatMap(({ set }) => (set ? [[set.index, set]] : [])));
    this.summary = {
      type: "summary",
      session: this.session,
      segments,
      frames: this.#session.next,
      segment_count: this.#segments.length,
      counts: this.#session.counts,
      lost: [],
      notices: this.#session.takeNotices(),
      sets: [...sets.values()].slice(-LIMITS.LISTED_SETS),
    };
    this.close();
    return this.summary;
  }

  close(): void {
    if (this.status !== "ended") this.emit("status", (this.status = "ended"));
  }

  #take(frames: readonly Row[], times: ArrayLike<number> | undefined): Update {
    this.#checkNotClosed();
    checkTimed(times, this.#timed);
    const update = this.#session.push(frames, times);
    this.#keep(update.segments);
    this.emit("update", update);
    return update;
  }

  #keep(segments: Segment[]): void {
    for (const segment of segments) {
      this.#segments.push(segment);
      this.emit("segment", segment);
    }
  }

  #checkNotClosed(): void {
    if (this.status === "ended" && !this.summary) throw new ClientError("the stream is closed");
  }
}
