/** A session of a model that knows actions: the one under way, and the posterior of each. */

import type { Update } from "motionwire-client";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Action, Bar, Verdict } from "../parts/basics";
import { percent } from "../wording";
import type { History } from "./history";

interface Props {
  history: History;
  /** None while no frames are coming. */
  update?: Update;
}

const ROOMY_ROWS = 6;

export function Now({ history, update, silence }: Props & { silence?: string }) {
  const label = update?.label;
  const acting = label ? update : undefined;
  return (
    <>
      <h2>Now</h2>
      <Verdict label={label} otherwise={silence ?? "No action"} among={history.actions}>
        <span>
          {acting && (
            <>
              <b>{percent(acting.confidence)}</b> confidence
            </>
          )}
        </span>
      </Verdict>
      <Bar share={acting?.progress ?? 0} colour={label ? history.hue(label) : undefined} />
      <p class="under quiet">
        <span>
          {acting && `${percent(acting.progress)} through · ${acting.elapsed.toFixed(1)} s`}
        </span>
        <span>{acting && `stage ${acting.stage} · Z${acting.primitive}`}</span>
      </p>
    </>
  );
}

export function Posterior({ history: { actions, counts, hue }, update }: Props) {
  const shares = new Map(Object.entries(update?.posterior ?? {}));
  const box = useRef<HTMLDivElement>(null);
  // Not `scrollIntoView`, which would move the page as well.
  useLayoutEffect(() => {
    const row = box.current!.querySelector("[aria-current=true]")?.getBoundingClientRect();
    const { top, bottom } = box.current!.getBoundingClientRect();
    if (!row || (top <= row.top && row.bottom <= bottom)) return;
    box.current!.scrollTop += (row.top + row.bottom - top - bottom) / 2;
  }, [update?.label, innerWidth]);
  const many = actions.length > ROOMY_ROWS;
  return (
    <div ref={box} class={many ? "scroll tight" : "scroll"} tabindex={many ? 0 : undefined}>
      <table class="shares" aria-label="Actions">
        <thead>
          <tr>
            <th>Action</th>
            <th colspan={2}>Posterior</th>
            <th class="number">Count</th>
          </tr>
        </thead>
        <tbody>
          {actions.map((label) => (
            <tr aria-current={label === update?.label}>
              <td>
                <Action label={label} hue={hue} />
              </td>
              <td class="wide">
                <Bar share={shares.get(label) ?? 0} colour={hue(label)} />
              </td>
              <td class="number quiet">{percent(shares.get(label) ?? 0)}</td>
              <td class="number strong">{counts.get(label) ?? 0}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
