/** What each action's held-out takes were taken for. A mistake leads to its recordings. */

import { useState } from "preact/hooks";
import type { Confusion } from "../generated";
import { useAttempt } from "../parts/attempt";
import { Action, Name, Problem } from "../parts/basics";
import type { Open } from "./opening";
import { type Project, titleOf } from "./project";
import { TakeCard } from "./TakeCard";

interface Props {
  confusions: Confusion[];
  project: Project;
  open: Open;
}

const MOST_CARDS = 12;

const isMistake = ({ truth, found }: Confusion) => found !== truth;

export function Confusions({ confusions, project, open }: Props) {
  const [chosen, choose] = useState<string>();
  const { problem, attempt } = useAttempt();
  const { hue } = project;
  const truths = [...new Set(confusions.map(({ truth }) => truth))].sort((a, b) => +!a - +!b);
  const keyOf = ({ truth, found }: Confusion) => JSON.stringify([truth, found]);
  const shown = confusions.find((each) => keyOf(each) === chosen);
  const cards = project.recordings.filter(({ id }) => shown?.recordings.includes(id));

  function row(truth: string) {
    const own = confusions.filter((each) => each.truth === truth);
    const total = own.reduce((sum, { count }) => sum + count, 0);
    const right = own.find(({ found }) => found === truth)?.count ?? 0;
    const wrong = own.filter(isMistake).sort((a, b) => b.count - a.count);
    return (
      <tr key={truth}>
        <td>
          <Action label={titleOf(truth)} hue={() => hue(truth)} />
        </td>
        <td class="number">{truth && `${right} of ${total}`}</td>
        <td class="wide">
          <div class="chips">
            {wrong.map((each) => (
              <button
                class="small"
                aria-pressed={each === shown}
                onClick={() => choose(each === shown ? undefined : keyOf(each))}
              >
                <Name label={`${each.count} ${each.found ? `as ${each.found}` : "missed"}`} />
              </button>
            ))}
          </div>
        </td>
      </tr>
    );
  }

  return (
    <div class="card stack confusions">
      <h2>Confusions</h2>
      <table aria-label="Confusions">
        <thead>
          <tr>
            <th>Action</th>
            <th class="number">Found</th>
            <th>{confusions.some(isMistake) && "Mistakes: choose one to see its takes"}</th>
          </tr>
        </thead>
        <tbody>{truths.map(row)}</tbody>
      </table>
      <Problem>{problem}</Problem>
      {cards.length > 0 && (
        <div class="takes">
          <ul>
            {cards.slice(0, MOST_CARDS).map((listed) => (
              <TakeCard
                key={listed.id}
                {...{ listed, project, attempt }}
                open={(id) => open(id, { at: shown!.times[id] })}
              />
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}
