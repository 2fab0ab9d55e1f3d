/** Files as recordings. The server parses them. */

import type { Motion, Motions } from "./generated";
import type { Reading } from "./parts/ReadingOptions";
import { upload } from "./server";
import { Signal } from "./signal";

export interface Recording extends Omit<Motion, "frames" | "times" | "starts"> {
  signal: Signal;
  /** As the file has them, to send on. The signal's are the same, put in order. */
  times?: Float64Array;
}

export function decode({ frames, times, starts, ...facts }: Motion): Recording {
  const seconds = (base64: string | null) => (base64 ? new Float64Array(bytes(base64)) : undefined);
  const values = new Float32Array(bytes(frames));
  const signal = Signal.whole(facts.channels, facts.rate, values, seconds(starts ?? times));
  return { ...facts, signal, times: seconds(times) };
}

/** With a `model`, a file that has no clock gets that model's rate. */
export async function read(files: File[], reading: Reading, model?: string) {
  const fields = { ...reading, model };
  const { recordings, problems } = await upload<Motions>("/console/api/read", files, fields);
  return { recordings: recordings.map(decode), problems };
}

/** Several files must be the sensors of one recording. */
export async function readOne(files: File[], reading: Reading, model?: string): Promise<Recording> {
  const { recordings, problems } = await read(files, reading, model);
  if (problems.length) throw new Error(problems[0]);
  if (recordings.length === 1) return recordings[0]!;
  const remedy =
    files.length > 1
      ? "or join them if they are the sensors of one (option merge)"
      : "or choose one (option include, or subjects)";
  throw new Error(
    `There are ${recordings.length} recordings in ${titleOf(files)}: open one at a time, ${remedy}.`,
  );
}

export function titleOf([first, ...others]: File[]): string {
  return others.length ? `${first!.name} and ${others.length} more` : first!.name;
}

function bytes(base64: string): ArrayBuffer {
  const text = atob(base64);
  const decoded = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) decoded[n] = text.charCodeAt(n);
  return decoded.buffer;
}
