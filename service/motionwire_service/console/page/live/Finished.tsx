/** Every segment of a session, or every set, the newest first, and all of them as a file. */

import type { Segment } from "motionwire-client";
import { useMemo, useState } from "preact/hooks";
import { Action } from "../parts/basics";
import { csv, download } from "../parts/download";
import { clock, percent } from "../wording";
import type { History } from "./history";

interface Props {
  history: History;
  title: string;
  /** Called with the time at which a row starts. */
  show: (time: number) => void;
  /** Called with a time inside a segment that is wrong. */
  mark?: (time: number) => void;
}

/** Earlier rows are added as they are scrolled to, so a long session does not weigh on the page. */
const FIRST_ROWS = 15;
const MORE_ROWS = 100;

export function Finished({ history, title, show, mark }: Props) {
  const { segments, counting, hue } = history;
  const [count, setCount] = useState(FIRST_ROWS);
  const { things, headings, rows, until } = counting ? SETS : SEGMENTS;
  const body = useMemo(
    () => (
      <tbody>
        {rows(history, count)
          .reverse()
          .map(({ index, label, start_time, end_time, cells }) => (
            <tr key={index}>
              <td class="wide">
                <Action label={label} hue={hue} />
              </td>
              <td class="number">
                <button class="link" title="Show on the timeline" onClick={() => show(start_time)}>
                  {clock(start_time, 1)}
                </button>
              </td>
              {cells}
              {mark && (
                <td>
                  <button class="link" onClick={() => mark((start_time + end_time) / 2)}>
                    Wrong?
                  </button>
                </td>
              )}
            </tr>
          ))}
      </tbody>
    ),
    [segments.length, count, mark],
  );

  function scrolled({ scrollTop, scrollHeight, clientHeight }: Element) {
    if (!scrollTop) setCount(FIRST_ROWS);
    else if (scrollHeight - scrollTop < 1.5 * clientHeight) setCount(count + MORE_ROWS);
  }
  const save = () => download(`${title.replace(/\.\w+$/, "")}.segments.csv`, asCsv(segments));

  return (
    <div class="card latest">
      <div class="heading">
        <h2>Latest {things}</h2>
        <button class="small" disabled={!segments.length} onClick={save}>
          Download all
        </button>
      </div>
      <div class="scroll" tabindex={0} onScroll={(event) => scrolled(event.currentTarget)}>
        <table aria-label={`Latest ${things}`}>
          <thead>
            <tr>
              <th>Action</th>
              {["Start", ...headings].map((heading) => (
                <th class="number">{heading}</th>
              ))}
              {mark && <td />}
            </tr>
          </thead>
          {body}
        </table>
        {!segments.length && <p class="quiet">{until}</p>}
      </div>
    </div>
  );
}

const SEGMENTS = {
  things: "segments",
  headings: ["Length", "Confidence"],
  until: "An action appears here once its boundaries are final.",
  rows: ({ segments }: History, count: number) =>
    segments.slice(-count).map((each) => ({
      ...each,
      cells: [
        <td class="number">{(each.end_time - each.start_time).toFixed(1)} s</td>,
        <td class="number">{percent(each.confidence)}</td>,
      ],
    })),
};

const SETS = {
  things: "sets",
  headings: ["Count", "Rest before"],
  until: "A set appears here with its first repetition.",
  rows: ({ sets }: History, count: number) =>
    sets.slice(-count).map((each) => ({
      ...each,
      cells: [
        <td class="number strong">{each.count}</td>,
        <td class="number">{each.rest === null ? "" : clock(each.rest)}</td>,
      ],
    })),
};

/** It begins as a label file does, so Load labels takes it. */
function asCsv(segments: Segment[]): string {
  const counted = segments[0]?.repetition ? ["set", "count", "out", "back", "range"] : [];
  const rows = segments.map(({ start_time, end_time, label, confidence, set, repetition }) => {
    const done = set && repetition;
    const more = done ? [set.index, set.count, done.out, done.back, done.range] : [];
    return [start_time, end_time, label, confidence, ...more];
  });
  return csv([["start", "end", "label", "confidence", ...counted], ...rows]);
}
