/** Numbers as the page shows them, and as they are typed. */

import { TIMING } from "./generated";

export const percent = (share: number): string => `${Math.round(100 * share)}%`;

export const hertz = (rate: number): string => `${Number(rate.toFixed(1))} Hz`;

export const counted = (count: number, thing: string): string =>
  `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

const DAY_S = 86_400;

/** 83.25 as 1:23, or with one digit as 1:23.3. Seconds since 1970 become the time of day. */
export function clock(seconds: number, digits = 0): string {
  let rounded = Number(seconds.toFixed(digits));
  if (rounded < 0) return `-${clock(-rounded, digits)}`;
  const dated = rounded > TIMING.EPOCH_TIMES;
  if (dated) rounded = (rounded - 60 * new Date(1000 * rounded).getTimezoneOffset()) % DAY_S;
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  if (minutes < 60 && !dated) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** What was typed as 83.25, 83,25 or 1:23.25, in seconds. NaN for anything else. */
export function secondsIn(text: string): number {
  const typed = /^(-?)((?:\d+:(?:[0-5]?\d:)?[0-5]?\d|\d+|(?=[.,]\d))(?:[.,]\d*)?) ?s?$/;
  const [, minus, digits] = typed.exec(text.trim()) ?? [];
  const parts = digits?.replace(",", ".").split(":") ?? [NaN];
  return (minus ? -1 : 1) * parts.map(Number).reduce((sum, part) => 60 * sum + part);
}
