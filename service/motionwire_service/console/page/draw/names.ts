/** Names that must fit a block. One that is cut always shows it, and keeps a part of every word. */

const PEN = document.createElement("canvas").getContext("2d")!;
const MOST_REMEMBERED = 2000;
/** The forms of each name with their widths, the longest first. They are drawn at every refresh. */
const remembered = new Map<string, { text: string; width: number }[]>();

/** `walking_upstairs`, or `wal…ups…`, or nothing where even a letter does not fit. */
export function shortened(name: string, font: string, room: number): string {
  let forms = remembered.get(font + name);
  if (!forms) {
    if (remembered.size > MOST_REMEMBERED) remembered.clear();
    PEN.font = font;
    forms = [...formsOf(name)].map((text) => ({ text, width: PEN.measureText(text).width }));
    remembered.set(font + name, forms);
  }
  return forms.find(({ width }) => width <= room)?.text ?? "";
}

/** A word a line, where the name does not fit on one and there are lines enough. */
export function inLines(name: string, font: string, room: number, most: number): string[] {
  const [whole, words] = [shortened(name, font, room), wordsOf(name)];
  if (whole === name || !words.length || words.length > most) return [whole];
  return words.map((word) => shortened(word, font, room));
}

const wordsOf = (name: string) => name.split(/[\s_-]+/).filter(Boolean);

function* formsOf(name: string): Generator<string> {
  yield name;
  const words = wordsOf(name).map((word) => [...word]);
  const cutTo = (letters: number) =>
    words.map((word) =>
      word.length > letters + 1 ? `${word.slice(0, letters).join("")}…` : `${word.join("")} `,
    );
  for (let letters = Math.max(...words.map(({ length }) => length)) - 2; letters > 0; letters--) {
    yield cutTo(letters).join("").trim();
  }
  for (let kept = words.length - 1; kept > 0; kept--) {
    yield cutTo(1).slice(0, kept).join("").replace(/.$/, "…");
  }
}
