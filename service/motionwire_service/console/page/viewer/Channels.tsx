/** Choose the lanes of a signal that are drawn. */

import { useMemo, useState } from "preact/hooks";
import { allLanes, type Lane, usualLanes } from "../draw/lanes";
import type { Signal } from "../signal";

/** Until the user chooses, those with the channels `wanted` come first. */
export function useLanes(signal: Signal, wanted: readonly string[]) {
  const all = useMemo(() => allLanes(signal), [signal]);
  const usual = useMemo(() => usualLanes(signal, wanted), [signal, wanted.join()]);
  const [chosen, choose] = useState<Lane[]>();
  return { all, lanes: chosen ?? usual, choose };
}

export function Channels({ all, lanes, choose }: ReturnType<typeof useLanes>) {
  const drawn = (lane: Lane) => lanes.some(({ name }) => name === lane.name);
  if (all.length < 2) return null;
  return (
    <details class="channels">
      <summary>
        Channels: {lanes.length} of {all.length}
      </summary>
      <div class="chips">
        {all.map((lane) => (
          <label>
            <input
              type="checkbox"
              checked={drawn(lane)}
              disabled={drawn(lane) && lanes.length === 1}
              onChange={() => choose(all.filter((each) => drawn(each) !== (each === lane)))}
            />
            {lane.name}
          </label>
        ))}
      </div>
    </details>
  );
}
