/** Colour is never the only sign: whatever is coloured by its action also carries the name. */

import { HUES } from "../generated";

export const ON_HUE = "#111827";
const UNNAMED = "#c3c9d4";

export type Palette = (label: string) => string;

/** Names that are not among `known` take the next hue when first seen. */
export function palette(known: readonly string[]): Palette {
  const places = new Map(known.map((label, place) => [label, place]));
  return (label) => {
    if (!label) return UNNAMED;
    if (!places.has(label)) places.set(label, places.size);
    return HUES[places.get(label)! % HUES.length]!;
  };
}

const NAMES = ["ink", "quiet", "line", "well", "card", "accent", "x", "y", "z"] as const;
export type Theme = Record<(typeof NAMES)[number], string>;

/** The style sheet's colours, for a canvas. */
export function theme(): Theme {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(NAMES.map((n) => [n, style.getPropertyValue(`--${n}`)])) as Theme;
}
