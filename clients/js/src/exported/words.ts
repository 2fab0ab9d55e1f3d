/** Put the engine's codes into the library's words, which come with the model. */

import type { Words } from "./file.js";

export type Notice = Record<"cause" | "part" | "ratio" | "factor", number>;

/** Fill a Python format string, whose numbers have the format `g`. */
export function filled(words: string, values: Record<string, string | number>): string {
  return words.replace(/\{(\w+)(?::(?:\.(\d))?(g))?\}/g, (_, name, digits, general) =>
    general ? generally(Number(values[name]), Number(digits ?? 6)) : String(values[name]),
  );
}

export function listed(words: Words, names: readonly string[], most = words.most_listed): string {
  const rest = names.length > most ? filled(words.more, { count: names.length - most }) : "";
  return names.slice(0, most).join(words.comma) + rest;
}

/** A notice for each cause, which names the channels of all the parts that have it. */
export function worded(words: Words, parts: string[][], notices: Notice[], silent: number) {
  const byCause = new Map<string, string[]>();
  for (const { cause, part, ratio, factor } of notices) {
    const text = filled(words.causes[cause]!, {
      ratio,
      likely: words.likely[factor]![+(ratio > 1)]!,
    });
    byCause.set(text, [...(byCause.get(text) ?? []), ...(parts[part] ?? [])]);
  }
  const outcome = words.outcomes[silent]!;
  return [...byCause].map(([cause, names]) =>
    names.length ? filled(words.fault, { channels: listed(words, names), cause, outcome }) : cause,
  );
}

function generally(value: number, digits: number): string {
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "inf").toLowerCase();
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e") as [string, string];
  if (+exponent >= -4 && +exponent < digits) return String(+value.toPrecision(digits));
  return `${+mantissa}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}
