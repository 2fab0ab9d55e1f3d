/** Read an export's files, and refuse those that are damaged or do not belong together. */

import { BadModel } from "../errors.js";
import { EXPORT } from "../generated.js";

/** A record's numbers: each one's name, its place, and whether it is whole. */
export type Fields = [name: string, place: number, whole: boolean][];

/** Frames that the export was prepared for. The library has matched their channels. */
export interface Source {
  channels: string[];
  layout: string | null;
  units: Record<string, string>;
  /** If it may declare units: each weight, its model channel, and the names for its unit. */
  terms: { place: number; channel: number; keys: string[] }[] | null;
  notices: string[];
  parts: string[][];
  layout_place: number;
  session_bytes: number;
  places: Record<string, number>;
}

/** See `motionwire/export/families.py`. */
export interface Family {
  signs: string[];
  axes: string;
  groups: string[][][];
  repeats: boolean;
  needs_layout: boolean;
  /** Numbers among the header's `forms`. */
  forms: Record<string, number>;
}

export interface Words {
  refusals: Record<number, string>;
  causes: Record<number, string>;
  likely: [smaller: string, larger: string][];
  fault: string;
  outcomes: string[];
  comma: string;
  more: string;
  most_listed: number;
  most_unconverted: number;
  low_rate: string;
}

/** What `motionwire/export/web.py` writes. */
export interface Header {
  engine: number;
  version: string;
  actions: string[];
  channels: string[];
  rate: number;
  min_confidence: number;
  default_channels: string[];
  default_layout: string | null;
  default_units: Record<string, string>;
  sources: Source[];
  forms: Source[];
  families: Family[];
  separators: string;
  unit_separators: string;
  minuses: string;
  spellings: Record<string, string>;
  /** By the model's channel. */
  units: { factors: Record<string, number>; notice: string }[];
  commands: Record<"BEGIN" | "CHECK" | "PUSH" | "END", number>;
  records: Record<string, Fields>;
  words: Words;
}

export interface Contents {
  header: Header;
  tables: Uint8Array;
  engine: WebAssembly.Module;
  engineBytes: number;
}

const PREFIX_BYTES = 12;
const LENGTH_BYTES = 4;
const AGAIN = "export the model again";

export async function unpack(model: Uint8Array, engine: Uint8Array): Promise<Contents> {
  const text = new TextDecoder();
  if (model.length < PREFIX_BYTES || text.decode(model.subarray(0, 4)) !== EXPORT.MAGIC) {
    throw new BadModel("model.bin is not an exported Motionwire model");
  }
  const prefix = new DataView(model.buffer, model.byteOffset, PREFIX_BYTES);
  const [version, checksum] = [4, 8].map((at) => prefix.getUint32(at, true));
  if (version !== EXPORT.FORMAT_VERSION) {
    throw new BadModel(
      `model.bin has format version ${version}, and this client reads ` +
        `${EXPORT.FORMAT_VERSION}: use the index.mjs that came with it, or ${AGAIN}`,
    );
  }
  const body = model.subarray(PREFIX_BYTES);
  if (crc32(body) !== checksum) {
    throw new BadModel(`model.bin is damaged, for its checksum differs: ${AGAIN}`);
  }
  const inflating = new Blob([body as BlobPart])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"));
  const whole = await new Response(inflating).arrayBuffer();
  const length = new DataView(whole).getUint32(0, true);
  const header: Header = JSON.parse(text.decode(new Uint8Array(whole, LENGTH_BYTES, length)));
  if (crc32(engine) !== header.engine) {
    throw new BadModel(
      `engine.wasm is damaged, or is from another export than model.bin: ${AGAIN}`,
    );
  }
  const compiled = await WebAssembly.compile(engine as BufferSource).catch((cause: Error) => {
    throw new BadModel(
      `engine.wasm needs WebAssembly with SIMD, and was refused: ${cause.message}`,
    );
  });
  const tables = new Uint8Array(whole, LENGTH_BYTES + length);
  return { header, tables, engine: compiled, engineBytes: engine.length };
}

/** Not a hash from `crypto.subtle`, which a page on plain HTTP lacks. */
function crc32(bytes: Uint8Array): number {
  const table = Int32Array.from({ length: 256 }, (_, value) => {
    for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
    return value;
  });
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = (crc >>> 8) ^ table[(crc ^ bytes[at]!) & 255]!;
  return ~crc >>> 0;
}
