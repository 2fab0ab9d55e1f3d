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

/** The source that was named for the export keeps its layout and units, unless others are given. */
export function described(
  header: Header,
  channels: readonly string[],
  { layout, units }: { layout?: string | null; units?: Described["units"] | null },
): Described {
  const key = (name: string) => keyOf(header, name);
  const keys = new Set(channels.map(key));
  const named = header.default_layout;
  const isNamed =
    header.default_channels.every((name) => keys.has(key(name))) &&
    (!layout || !named || key(layout) === key(named));
  return {
    channels,
    layout: layout ?? (isNamed ? named : null),
    units: units ?? (isNamed ? header.default_units : {}),
  };
}

export function find(header: Header, given: Described): Found {
  const key = (name: string) => keyOf(header, name);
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
      hasLayout(each) &&
      // A model with no channels of its own may count in any, and in whatever unit.
      (header.channels.length
        ? hasUnits(each) || each.terms
        : each.channels.length === keys.length),
  );
  if (!source) return counted(header, given);

  const columns = source.channels.map((name) => {
    const twins = given.channels.filter((_, column) => keys[column] === key(name));
    if (twins.length > 1 && twins.filter((other) => other === name).length !== 1) {
      throw new ProtocolError(
        `more than one channel could be ${name}: ${listed(header.words, twins)}`,
      );
    }
    return given.channels.indexOf(twins.length > 1 ? name : twins[0]!);
  });
  const { factors, notices } = converted(header, source, units);
  return { source, columns, factors, notices, parts: source.parts };
}

/** As the built-in counter takes channels that were not named for the export. */
function counted(header: Header, given: Described): Found {
  const families = header.families.filter((each) => given.layout || !each.needs_layout);
  const found = alike(families, given.channels);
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
    words.replace("{channels}", () =>
      listed(header.words, [...names], header.words.most_unconverted),
    ),
  );
  return { factors, notices: [...source.notices, ...notices] };
}

function keyOf({ separators }: Header, name: string): string {
  return without(name.normalize("NFC"), separators);
}

function standard({ spellings, unit_separators, minuses }: Header, unit: string): string {
  const letters = [...without(String(unit).normalize("NFKC"), unit_separators)];
  const text = letters.map((each) => (minuses.includes(each) ? "-" : each)).join("");
  return Object.hasOwn(spellings, text) ? spellings[text]! : String(unit).trim();
}

function without(text: string, separators: string): string {
  return [...text.toLowerCase()].filter((each) => !separators.includes(each)).join("");
}

function unprepared(header: Header, { channels, layout, units }: Described): ProtocolError {
  if (!channels.length) return new ProtocolError("a session must name its channels");
  const declared = Object.entries(units).map((pair) => pair.join("="));
  const flags = Object.entries({ channels: channels.join(), layout, units: declared.join() })
    .filter(([, value]) => value)
    .map(([name, value]) => `--${name} ${quoted(value!)}`);
  const few = (names: readonly string[]) => listed(header.words, names);
  const own = header.channels.length ? ` (the model's own are ${few(header.channels)})` : "";
  return new ProtocolError(
    `this export was not prepared for ${few(channels)}${own}: ` +
      `run motionwire export again, with ${flags.join(" ")}`,
  );
}

/** As a shell takes it. */
function quoted(text: string): string {
  return /^[\w,.=/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
