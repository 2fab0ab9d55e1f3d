/**
 * What a client must remember to resume a session. No I/O: messages go in, and messages come out.
 *
 * Frames are kept until they are acknowledged and for a while after, since a store that fails over
 * can lose its last writes. This follows the Python client's `resume.py` rule for rule.
 */

import { checkTimed, encode, type Piece, type Row } from "./binary.js";
import { ProtocolError } from "./errors.js";
import { LIMITS, RESUME } from "./generated.js";
import type {
  Classified,
  End,
  ErrorMessage,
  Ready,
  Segment,
  Start,
  Summary,
  Update,
} from "./generated.js";

export class Ledger {
  readonly segments: Segment[] = [];
  readonly verdicts: Classified[] = [];
  /** Frames that the caller has given. */
  sent = 0;
  /** Frames that the server has stored. */
  acked = 0;
  ending = false;
  #start: Start;
  #opened = false;
  #endSent = false;
  #unsent: Piece[] = [];
  #inFlight: Piece[] = [];
  #kept: { at: number; piece: Piece }[] = [];
  #unackedBytes = 0;
  #keptBytes = 0;
  #carried: Segment[] = [];
  #notices: string[] = [];
  #signatures: string[] = [];
  #ticket?: string;

  constructor(start: Start) {
    this.#start = { ...start, client: Math.random().toString(36).slice(2, 14) };
  }

  get full(): boolean {
    return this.#unackedBytes >= RESUME.KEEP_BYTES;
  }

  /** Whether every frame that the caller gave has its update. */
  get answered(): boolean {
    return !this.#unsent.length && !this.#inFlight.length;
  }

  add(frames: readonly Row[], times?: ArrayLike<number>): void {
    if (this.ending) throw new ProtocolError("the session has ended, and takes no more frames");
    checkTimed(times, Boolean(this.#start.timed));
    for (const piece of encode(this.sent, frames, times, this.#start.channels.length)) {
      this.#unsent.push(piece);
      this.#unackedBytes += piece.message.byteLength;
      this.sent = piece.end;
    }
  }

  /** The first message of a connection. */
  start(token?: string): string {
    const start: Start = { ...this.#start, token, ticket: this.#ticket };
    const last = this.segments.at(-1);
    if (last) {
      start.seen = last.index + 1;
      start.seen_end = last.end;
      start.recent = this.segments.slice(-LIMITS.RECENT_SEGMENTS);
    }
    if (this.#signatures.length) start.signatures = this.#signatures;
    const verdict = this.verdicts.at(-1);
    if (verdict) start.seen_verdicts = verdict.segment + 1;
    if (this.#opened) {
      const oldest = this.#kept[0]?.piece ?? this.#inFlight[0] ?? this.#unsent[0];
      start.skip_to = oldest?.seq ?? this.sent;
    }
    return JSON.stringify(start);
  }

  /** Line up all that the server lacks, to be sent again. */
  onReady(ready: Ready): void {
    if (!this.#opened) {
      this.#start = { ...this.#start, session: ready.session };
      this.#opened = true;
      this.sent = this.acked = ready.next;
    }
    if (ready.next > this.sent) {
      throw new ProtocolError("another client has sent frames to this session");
    }
    this.#hold(ready.segments);
    this.#holdSignatures(ready.signatures);
    this.#ticket = ready.ticket ?? undefined;
    this.#carried = this.#carried.concat(ready.segments);
    if (ready.lost) {
      this.#notices.push(`the store lost frames ${ready.lost.start} to ${ready.lost.end}`);
    }
    const stored = this.#kept.findLastIndex(({ piece }) => piece.end <= ready.next) + 1;
    const forgotten = this.#kept.splice(stored).map(({ piece }) => piece);
    for (const { message } of forgotten) {
      this.#keptBytes -= message.byteLength;
      this.#unackedBytes += message.byteLength;
    }
    // One that is stored but got no reply goes again too, since the caller may wait for that.
    this.#unsent = forgotten.concat(this.#inFlight, this.#unsent);
    this.#inFlight = [];
    this.#endSent = false;
  }

  /** The next message to send, if one may be sent now. */
  outgoing(): ArrayBuffer | string | undefined {
    if (this.#unsent.length && this.#inFlight.length < RESUME.IN_FLIGHT) {
      const piece = this.#unsent.shift()!;
      this.#inFlight.push(piece);
      return piece.message;
    }
    if (this.ending && !this.#unsent.length && !this.#endSent) {
      this.#endSent = true;
      return JSON.stringify({ type: "end", next: this.sent } satisfies End);
    }
    return undefined;
  }

  /** The update as the caller should see it, or nothing if it would only repeat the past. */
  onUpdate(update: Update): Update | undefined {
    this.#keep(this.#inFlight.shift()!);
    this.#holdSignatures(update.signatures);
    const segments = this.#withCarried(update.segments);
    const notices = this.#notices.splice(0).concat(update.notices);
    if (update.ack < this.acked) {
      this.#carried = segments;
      this.#notices = notices;
      return undefined;
    }
    this.acked = update.ack;
    return { ...update, segments, notices };
  }

  onSummary(summary: Summary): Summary {
    const notices = this.#notices.splice(0).concat(summary.notices ?? []);
    return { ...summary, segments: this.#withCarried(summary.segments), notices };
  }

  /** Whether to connect again. */
  onError(error: ErrorMessage): boolean {
    this.#hold(error.segments);
    return error.retry;
  }

  #hold(segments: Segment[]): void {
    for (const segment of segments) this.segments.push(segment);
  }

  /** A server of an earlier release gives none. */
  #holdSignatures(signatures?: string[]): void {
    if (!signatures?.length) return;
    this.#signatures = this.#signatures.concat(signatures).slice(-LIMITS.RECENT_SEGMENTS);
  }

  #withCarried(segments: Segment[]): Segment[] {
    this.#hold(segments);
    return this.#carried.splice(0).concat(segments);
  }

  #keep(piece: Piece): void {
    const now = performance.now();
    this.#kept.push({ at: now, piece });
    this.#keptBytes += piece.message.byteLength;
    this.#unackedBytes -= piece.message.byteLength;
    const stale = now - 1000 * RESUME.KEEP_S;
    while (this.#kept[0] && (this.#kept[0].at < stale || this.#keptBytes > RESUME.KEEP_BYTES)) {
      this.#keptBytes -= this.#kept.shift()!.piece.message.byteLength;
    }
  }
}
