/** A session of a model that counts: the set under way, and its repetitions. */

import type { Update } from "motionwire-client";
import { Bar, Verdict } from "../parts/basics";
import { clock, percent } from "../wording";
import type { History } from "./history";

const REPETITIONS = 12;

interface Props {
  history: History;
  /** None while no frames are coming. */
  update?: Update;
  /** Why nobody is resting, although no set is under way. */
  over?: string;
}

export function CurrentSet({ history: { actions, sets, now, hue }, update, over }: Props) {
  const [set, last] = [update?.set, sets.at(-1)];
  const rest = last
    ? `Resting for ${clock(Math.max(0, now - last.end_time))}`
    : "Counting begins once the motion is seen to repeat.";
  return (
    <>
      <h2>{set ? `Set ${set.index + 1}` : "Now"}</h2>
      <Verdict label={set?.label} otherwise={over ?? "Rest"} among={actions}>
        <output aria-label="Count">{set?.count}</output>
      </Verdict>
      <Bar share={set ? update!.progress : 0} colour={set ? hue(set.label) : undefined} />
      <p class="under quiet">{!set && !over && rest}</p>
    </>
  );
}

/** Those of the latest set, the newest first. */
export function Repetitions({ history: { segments, sets, hue } }: { history: History }) {
  const last = sets.at(-1);
  const shown = segments.slice(-REPETITIONS).filter(({ set }) => set && set.index === last?.index);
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
