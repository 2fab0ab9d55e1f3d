/** Find the columns that the built-in counter looks at, by the patterns of `export/families.py`. */

import type { Family } from "./file.js";

/** The name of its first channel, and its columns. */
type Vector = [name: string, columns: number[]];

/** The number of the source that is like these channels, and their columns in its order. */
export function alike(
  families: Family[],
  channels: readonly string[],
): { number: number; columns: number[] } | undefined {
  const names = channels.map((name) => name.toLowerCase());
  for (const { signs, axes, groups, repeats, forms } of families) {
    const vectors = vectorsOf(names, axes);
    if (!signs.every((sign) => firstOf(vectors, sign))) continue;
    const filled = groups.map((slots) => fillings(slots, vectors, repeats ? Infinity : 1));
    const number = forms[filled.map((each) => each.length).join()];
    if (number === undefined) return undefined;
    return { number, columns: filled.flat(2).flatMap(([, columns]) => columns) };
  }
  return undefined;
}

function vectorsOf(names: string[], axes: string): Vector[] {
  const vectors = names.map((name, column): Vector => {
    const columns = [...axes].map((axis) => names.indexOf(name.slice(0, -1) + axis));
    return [name, axes ? columns : [column]];
  });
  return vectors.filter(([, columns], column) => columns[0] === column && !columns.includes(-1));
}

function firstOf(vectors: Iterable<Vector>, pattern: string): Vector | undefined {
  const expression = new RegExp(pattern);
  for (const vector of vectors) if (expression.test(vector[0])) return vector;
  return undefined;
}

/** A vector for each slot, as often as there are enough. */
function fillings(slots: string[][], vectors: Vector[], most: number): Vector[][] {
  const left = new Set(vectors);
  const found: Vector[][] = [];
  while (found.length < most) {
    const filling: Vector[] = [];
    for (const patterns of slots) {
      const vector = patterns.map((pattern) => firstOf(left, pattern)).find(Boolean);
      if (!vector) return found;
      left.delete(vector);
      filling.push(vector);
    }
    found.push(filling);
  }
  return found;
}
