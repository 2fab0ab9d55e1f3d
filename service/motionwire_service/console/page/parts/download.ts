/** Give the user a file. */

import { FORMULA } from "../generated";

/** Text is CSV. */
export function download(name: string, content: string | Blob): void {
  const file = content instanceof Blob ? content : new Blob([content], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Made here, so that results can be had when the server is gone. Text stays text in a spreadsheet. */
export function csv(rows: (string | number)[][]): string {
  const cell = (value: string | number) => {
    if (typeof value === "number") return Number(value.toFixed(6));
    const mark = FORMULA.some((sign) => value.startsWith(sign)) ? "'" : "";
    return /[",\r\n]/.test(value) ? `"${mark}${value.replaceAll('"', '""')}"` : mark + value;
  };
  return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
}
