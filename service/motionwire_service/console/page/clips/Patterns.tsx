/** A clip's signal, with the events of one pattern marked on it. */

import { useCallback, useState } from "preact/hooks";
import type { Lane } from "../draw/lanes";
import { across, font, type Surface } from "../draw/surface";
import type { Explanation, Step } from "../generated";
import type { Recording } from "../recording";
import { usePanning } from "../viewer/panning";
import { Viewer } from "../viewer/Viewer";

interface Props {
  clip: Recording;
  explanation: Explanation;
  colour: string;
}

export function Patterns({ clip, explanation: { marks, basis }, colour }: Props) {
  const { signal } = clip;
  const [chosen, setChosen] = useState(0);
  const panning = usePanning(signal, Infinity);
  const mark = marks[chosen];
  const timed = ({ event, start, end }: Step) => signal.timed({ label: event, start, end });
  const percentAt = across(panning.whole, 100);

  const underlay = useCallback(
    ({ pen, width, height, theme }: Surface, lanes: Lane[]) => {
      const [x, each] = [across(panning.window, width), height / lanes.length];
      pen.font = font(12, 600);
      mark?.steps.map(timed).forEach(({ label, start, end }, n) => {
        const named = (column: number) => label!.startsWith(`${signal.channels[column]} `);
        const place = lanes.findIndex(({ columns }) => columns.some(named));
        const [top, tall] = place < 0 ? [0, height] : [place * each, each];
        pen.fillStyle = colour;
        pen.globalAlpha = 0.25;
        pen.fillRect(x(start), top, x(end) - x(start) - 1, tall);
        pen.globalAlpha = 1;
        pen.fillStyle = theme.ink;
        const text = `${n + 1}  ${label}`;
        const fits = pen.measureText(text).width + 12 < x(end) - x(start);
        pen.fillText(fits ? text : String(n + 1), x(start) + 6, top + tall - 8);
      });
    },
    [mark, panning.window, colour],
  );

  return (
    <div class="card stack">
      <h2>Patterns</h2>
      <Viewer
        {...{ panning, underlay }}
        recording={clip}
        wanted={mark?.channels}
        runs={mark?.steps.map(timed) ?? []}
        hue={() => colour}
      />
      <ol class="marks" aria-label="Patterns">
        {marks.map(({ words, start, end, steps }, n) => (
          <li>
            <button aria-current={n === chosen} onClick={() => setChosen(n)}>
              <span class="steps">
                {steps.map(timed).map((step) => (
                  <i
                    style={{
                      marginLeft: `${percentAt(step.start)}%`,
                      width: `${percentAt(step.end) - percentAt(step.start)}%`,
                      background: colour,
                    }}
                  />
                ))}
              </span>
              <span class="under">
                <span>{words}</span>
                <span class="quiet number">
                  {signal.time(start).toFixed(1)} to {signal.endTime(end).toFixed(1)} s
                </span>
              </span>
            </button>
          </li>
        ))}
      </ol>
      <p class="quiet">
        {!marks.length && "No pattern is marked in this clip. "}
        {basis}
      </p>
    </div>
  );
}
