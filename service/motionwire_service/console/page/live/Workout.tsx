/** A session of a model that counts: the set under way, its repetitions, and the sets so far. */

import { Action, Bar } from "../parts/basics";
import { clock, percent } from "../wording";
import type { History } from "./history";

const REPETITIONS = 12;

export function CurrentSet({ history, ended }: { history: History; ended: boolean }) {
  const { update, sets, head, signal, hue } = history;
  const [set, last] = [ended ? undefined : update?.set, sets.at(-1)];
  const rested =
    last && !ended && `Resting for ${clock(Math.max(0, head - last.end) / signal.rate)}`;
  return (
    <>
      <h2>{set ? `Set ${set.index + 1}` : "Now"}</h2>
      <div class="verdict tally">
        <strong class={set ? undefined : "quiet"} title={set?.label}>
          {set?.label ?? (ended ? "Done" : "Rest")}
        </strong>
        {set && <output aria-label="Count">{set.count}</output>}
      </div>
      <Bar share={set ? update!.progress : 0} colour={set ? hue(set.label) : undefined} />
      <p class="under quiet">
        {!set && (rested || (!last && "Counting begins once the motion is seen to repeat."))}
      </p>
    </>
  );
}

/** Those of the latest set, the newest first. */
export function Repetitions({ history: { final, sets, hue } }: { history: History }) {
  const last = sets.at(-1);
  const shown = final.slice(-REPETITIONS).filter(({ set }) => set && set.index === last?.index);
  const longest = Math.max(...shown.map(({ repetition }) => repetition!.duration));
  return (
    <div class="scroll" tabindex={0}>
      <table class="repetitions" aria-label="Repetitions">
        <thead>
          <tr>
            <th>{last ? `Set ${last.index + 1}` : "Set"}</th>
            <th colspan={2}>Out and back</th>
            <th class="number">Range</th>
          </tr>
        </thead>
        <tbody>
          {shown.reverse().map(({ index, label, set, repetition }) => {
            const { out, back, range } = repetition!;
            return (
              <tr key={index}>
                <td class="strong">{set!.count}</td>
                <td class="wide">
                  <span class="tempo" aria-hidden="true">
                    {[out, back].map((seconds) => (
                      <i style={{ width: percent(seconds / longest), background: hue(label) }} />
                    ))}
                  </span>
                </td>
                <td class="number quiet">
                  {out.toFixed(1)} + {back.toFixed(1)} s
                </td>
                <td class="number">{percent(range)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

export function Sets({ history: { sets, hue, signal } }: { history: History }) {
  return (
    <div class="card latest">
      <table aria-label="Latest sets">
        <thead>
          <tr>
            <th class="wide">Latest sets</th>
            <th class="number">Count</th>
            <th class="number">Start</th>
            <th class="number">Rest before</th>
          </tr>
        </thead>
        <tbody>
          {[...sets].reverse().map(({ index, label, count, start, rest }) => (
            <tr key={index}>
              <td>
                <Action label={label} hue={hue} />
              </td>
              <td class="number strong">{count}</td>
              <td class="number">{clock(start / signal.rate)}</td>
              <td class="number">{rest === null ? "" : clock(rest)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {!sets.length && <p class="quiet">A set appears here with its first repetition.</p>}
    </div>
  );
}
