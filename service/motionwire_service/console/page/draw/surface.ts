import type { Theme } from "./colours";

/** What every drawing gets. Sizes are CSS pixels. */
export interface Surface {
  pen: CanvasRenderingContext2D;
  width: number;
  height: number;
  theme: Theme;
}

/** The seconds across a surface. */
export interface Window {
  from: number;
  to: number;
}

export function across({ from, to }: Window, width: number): (time: number) => number {
  return (time) => ((time - from) / (to - from)) * width;
}

export const font = (size: number, weight = 400): string =>
  `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
