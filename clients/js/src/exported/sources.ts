/** Find a session's frames among the sources that its export was prepared for. */

import { ProtocolError } from "../errors.js";
import { alike } from "./families.js";
import type { Header, Source } from "./file.js";
import { filled, listed } from "./words.js";

export interface Described {
  channels: readonly string[];
  layout: string | null;
  units: Record<string, string>;
}

export interface Found {
  source: Source;
  /** For each of the source's channels, the caller's column. */
  columns: number[];
  /** By their places among the source's weights, where the caller declared a unit. */
  factors: Map<number, number>;
  notices: string[];
  /** The channels that a notice names. */
  parts: string[][];
}

export function find(header: Header, given: Described): Found {
  const key = (name: string) => without(name.normalize("NFC"), header.separators);
  const keys = given.channels.map(key);
  const keyed = (units: Described["units"]) =>
    new Map(Object.entries(units).map(([name, unit]) => [key(name), standard(header, unit)]));
  const units = keyed(given.units);
  const hasUnits = (source: Source) => {
    const own = keyed(source.units);
    return own.size === units.size && [...own].every(([name, unit]) => units.get(name) === unit);
  };
  const hasLayout = (source: Source) => key(source.layout ?? "") === key(given.layout ?? "");
  const source = header.sources.find(
    (each) =>
      each.channels.every((name) => keys.includes(key(name))) &&
      // A model with no channels of its own may count in any, and in whatever unit.
      (header.channels.length
        ? hasLayout(each) && (hasUnits(each) || each.terms)
        : each.channels.length === keys.length),
  );
  if (!source) return counted(header, given);

  const columns = source.channels.map((name) => {
    const twins = given.channels.filter((_, column) => keys[column] === key(name));
    if (twins.length > 1 && twins.filter((other) => other === name).length !== 1) {
      throw new ProtocolError(`more than one channel could be ${name}: ${listed(twins, 8)}`);
    }
    return given.channels.indexOf(twins.length > 1 ? name : twins[0]!);
  });
  const { factors, notices } = converted(header, source, units);
  return { source, columns, factors, notices, parts: source.parts };
}

/** As the built-in counter takes channels that were not named for the export. */
function counted(header: Header, given: Described): Found {
  const found = alike(header.families, given.channels);
  if (!found) throw unprepared(header, given);
  const [source, { columns }] = [header.forms[found.number]!, found];
  const own = (name: string) => given.channels[columns[source.channels.indexOf(name)]!]!;
  const parts = source.parts.map((names) => names.map(own));
  return { source, columns, factors: new Map(), notices: [], parts };
}

function converted(header: Header, source: Source, declared: Map<string, string>) {
  const factors = new Map<number, number>();
  const unconverted = new Map<string, Set<string>>();
  for (const { place, keys, channel } of source.terms ?? []) {
    const given = keys.map((key) => declared.get(key)).find((unit) => unit !== undefined);
    if (!given) continue;
    const { factors: known, notice } = header.units[channel]!;
    const words = filled(notice, { given, channels: "{channels}" });
    if (Object.hasOwn(known, given)) factors.set(place, known[given]!);
    else
      unconverted.set(words, (unconverted.get(words) ?? new Set()).add(header.channels[channel]!));
  }
  const notices = [...unconverted].map(([words, names]) =>
    words.replace("{channels}", () => listed([...names], header.words.most_unconverted)),
  );
  return { factors, notices: [...source.notices, ...notices] };
}

function standard({ spellings, unit_separators }: Header, unit: string): string {
  const text = without(String(unit).normalize("NFKC"), unit_separators).replace("−", "-");
  return Object.hasOwn(spellings, text) ? spellings[text]! : String(unit).trim();
}

function without(text: string, separators: string): string {
  return [...text.toLowerCase()].filter((each) => !separators.includes(each)).join("");
}

function unprepared(header: Header, { channels, layout, units }: Described): ProtocolError {
  if (!channels.length) return new ProtocolError("a session must name its channels");
  const flags = ["--channels", layout && "--layout", Object.keys(units).length && "--units"];
  const own = header.channels.length ? `. The model's own are ${listed(header.channels, 12)}` : "";
  return new ProtocolError(
    `this export was not prepared for ${listed(channels, 12)}${layout ? ` of ${layout}` : ""}: ` +
      `give them to motionwire export, with ${flags.filter(Boolean).join(" and ")}${own}`,
  );
}
