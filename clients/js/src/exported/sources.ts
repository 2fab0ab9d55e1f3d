/** Find a session's frames among the sources that its export was prepared for. */

import { ProtocolError } from "../errors.js";
import type { Header, Source } from "./file.js";
import { listed } from "./words.js";

export interface Described {
  channels: readonly string[];
  layout: string | null;
  units: Record<string, string>;
}

export interface Found {
  source: Source;
  /** For each of the source's channels, the caller's column. */
  columns: number[];
  /** By the model's channel, where the caller declared another unit. */
  factors: Map<number, number>;
}

export function find(header: Header, given: Described): Found {
  const key = (name: string) =>
    [...name.normalize("NFC").toLowerCase()].filter((c) => !header.separators.includes(c)).join("");
  const keys = given.channels.map(key);
  const units = new Map(Object.entries(given.units).map(([name, unit]) => [key(name), unit]));
  const hasUnits = ({ units: own }: Source) =>
    Object.keys(own).length === units.size &&
    Object.entries(own).every(([name, unit]) => units.get(key(name)) === unit);
  // A model with no channels of its own counts in all that it is given, in whatever unit.
  const takesAny = !header.channels.length;
  const fits = (source: Source) =>
    takesAny
      ? source.channels.length === keys.length
      : source.layout === given.layout && (hasUnits(source) || source.converts);
  const [source] = header.sources
    .filter((each) => fits(each) && each.channels.every((name) => keys.includes(key(name))))
    .sort((a, b) => b.channels.length - a.channels.length || +hasUnits(b) - +hasUnits(a));
  if (!source) throw unprepared(header, given);

  const columns = source.channels.map((name) => {
    const alike = given.channels.filter((_, column) => keys[column] === key(name));
    if (alike.length > 1 && alike.filter((other) => other === name).length !== 1) {
      throw new ProtocolError(`more than one channel could be ${name}: ${listed(alike, 8)}`);
    }
    return given.channels.indexOf(alike.length > 1 ? name : alike[0]!);
  });
  return { source, columns, factors: hasUnits(source) ? new Map() : factorsOf(header, units) };
}

function factorsOf(header: Header, declared: Map<string, string>): Map<number, number> {
  const factors = new Map<number, number>();
  header.units.forEach(({ keys, unit: wanted }, channel) => {
    const unit = keys.map((key) => declared.get(key)).find((each) => each !== undefined);
    if (!unit) return;
    const factor = wanted && header.factors[wanted]![unit];
    if (typeof factor !== "number") {
      const why = wanted ? `the model's unit is ${wanted}` : "its training data stated no unit";
      throw new ProtocolError(
        `${header.channels[channel]}: ${unit} cannot be converted, as ${why}`,
      );
    }
    factors.set(channel, factor);
  });
  return factors;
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
