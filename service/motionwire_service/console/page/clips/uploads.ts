/** Send dropped files to be classified, and to be drawn. */

import { type ClipResult, type ClipResults, ServerError } from "motionwire-client";
import type { Reading } from "../parts/ReadingOptions";
import { read, titleOf } from "../recording";
import { explain, modelPath, upload } from "../server";

/** A clip of a file, which may be a zip of many, or of a file for each sensor. */
export interface Entry {
  files: File[];
  reading: Reading;
  /** Among the file's clips of the same name. */
  place: number;
  result: Pick<ClipResult, "name" | "error"> & Partial<ClipResult>;
}

/** Of a file, for the server to tell which others it goes with. */
const HEAD_BYTES = 4096;

/** The sensors of a recording stay together. If that fails, each file shows why. */
export async function grouped(files: File[], reading: Reading): Promise<File[][]> {
  const apart = files.map((file) => [file]);
  if (files.length < 2) return apart;
  const heads = files.map((file) => new File([file.slice(0, HEAD_BYTES)], file.name));
  return upload<number[][]>("/console/api/groups", heads, reading).then(
    (groups) => groups.map((group) => group.map((n) => files[n]!)),
    () => apart,
  );
}

export async function classify(files: File[], reading: Reading, model: string): Promise<Entry[]> {
  try {
    const fields = { ...reading, explain: "true" };
    const { results } = await upload<ClipResults>(modelPath(model, "classify"), files, fields);
    return results.map((result, n) => {
      const place = results.slice(0, n).filter(({ name }) => name === result.name).length;
      return { files, reading, place, result };
    });
  } catch (failure) {
    const result = { name: titleOf(files), error: explain(failure) };
    return [{ files, reading, place: 0, result }];
  }
}

/** By the first file of each group. */
const alreadyRead = new WeakMap<File, { how: string; clips: ReturnType<typeof read> }>();

/** A zip is sent once for the signals of all its clips, and not at each click. */
export function readOnce(files: File[], reading: Reading, model?: string) {
  const [first, how] = [files[0]!, JSON.stringify([reading, model])];
  if (alreadyRead.get(first)?.how !== how) {
    const clips = read(files, reading, model);
    alreadyRead.set(first, { how, clips });
    clips.catch((failure) => {
      const lasting =
        failure instanceof ServerError && ["bad_data", "too_large"].includes(failure.code);
      if (!lasting) alreadyRead.delete(first);
    });
  }
  return alreadyRead.get(first)!.clips;
}
