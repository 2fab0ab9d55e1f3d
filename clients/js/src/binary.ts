/** Frames in their compact form: a uint64 `seq`, then rows of an optional float64 and float32s. */

import { ProtocolError } from "./errors.js";
import { LIMITS } from "./generated.js";

/** One frame, in the order of `channels`. Null, undefined and NaN are missing values. */
export type Row = ArrayLike<number | null | undefined>;

/** One binary message. */
export interface Piece {
  seq: number;
  end: number;
  message: ArrayBuffer;
}

const SEQ_BYTES = 8;
const TIME_BYTES = 8;

/** The frames from number `seq`, in as many messages as the protocol's limits ask for. */
export function encode(
  seq: number,
  frames: readonly Row[],
  times: ArrayLike<number> | undefined,
  channels: number,
): Piece[] {
  checkShape(seq, frames, times, channels);
  const rowBytes = 4 * channels + (times ? TIME_BYTES : 0);
  const room = Math.floor((LIMITS.MESSAGE_BYTES - SEQ_BYTES) / rowBytes);
  const step = Math.min(room, LIMITS.FRAMES_PER_MESSAGE);
  const pieces: Piece[] = [];
  for (let first = 0; first < Math.max(1, frames.length); first += step) {
    const count = Math.min(step, frames.length - first);
    const message = new ArrayBuffer(SEQ_BYTES + count * rowBytes);
    const view = new DataView(message);
    view.setBigUint64(0, BigInt(seq + first), true);
    for (let n = first, at = SEQ_BYTES; n < first + count; n++, at += rowBytes) {
      if (times) writeTime(view, at, seq + n, times[n]!);
      writeRow(view, at + (times ? TIME_BYTES : 0), seq + n, frames[n]!);
    }
    pieces.push({ seq: seq + first, end: seq + first + count, message });
  }
  return pieces;
}

function writeTime(view: DataView, at: number, frame: number, time: number): void {
  if (!Number.isFinite(time)) {
    throw new ProtocolError(`the time of frame ${frame} is not a finite number`);
  }
  view.setFloat64(at, time, true);
}

function writeRow(view: DataView, at: number, frame: number, row: Row): void {
  for (let channel = 0; channel < row.length; channel++) {
    view.setFloat32(at + 4 * channel, valueOf(row, channel, frame), true);
  }
}

export function checkTimed(times: ArrayLike<number> | undefined, timed: boolean): void {
  if ((times != null) !== timed) {
    throw new ProtocolError("give times if, and only if, the session was opened with timed: true");
  }
}

/** Of the frames from number `seq`. */
export function checkShape(
  seq: number,
  frames: readonly Row[],
  times: ArrayLike<number> | undefined,
  channels: number,
): void {
  if (!Array.isArray(frames) || frames.some((row) => typeof row?.length !== "number")) {
    throw new ProtocolError("frames must be an array of rows: send one frame as [row]");
  }
  if (times && times.length !== frames.length) {
    throw new ProtocolError(`there are ${times.length} times for ${frames.length} frames`);
  }
  const odd = frames.findIndex((row) => row.length !== channels);
  if (odd >= 0) {
    const values = frames[odd]!.length;
    throw new ProtocolError(`frame ${seq + odd} has ${values} values for ${channels} channels`);
  }
}

export function valueOf(row: Row, channel: number, frame: number): number {
  const value = row[channel] ?? NaN;
  if (typeof value !== "number") {
    throw new ProtocolError(`value ${channel} of frame ${frame} is not a number`);
  }
  return value;
}
