/** Held-out scores, what to record next, and the confusions. */

import type { Report } from "../generated";
import { Fact, Notes } from "../parts/basics";
import { counted } from "../wording";
import { Confusions } from "./Confusions";
import type { Open } from "./opening";
import { linkTo, sizeOf } from "./plans";
import type { Project } from "./project";

interface Props {
  report: Report;
  project: Project;
  open: Open;
}

export function Results({ report, project, open }: Props) {
  const { split, scores, caveat, advice, warnings, confusions } = report;
  const simulated = project.recordings.some((each) => each.simulated);
  const caution = simulated ? "scores on simulated motion say nothing about real data" : caveat;
  return (
    <>
      <div class="card stack">
        <div class="heading">
          <h2>Held-out scores</h2>
          <span class="quiet">{split ?? "Too little data to hold any out"}</span>
        </div>
        {split && (
          <dl class="scores">
            {Object.entries(scores).map(([name, score]) => (
              <Fact name={name}>{score}</Fact>
            ))}
          </dl>
        )}
        <Notes notes={[...(caution ? [caution] : []), ...warnings]} />
      </div>
      <div class="beside results">
        {confusions.length > 0 && <Confusions {...{ confusions, project, open }} />}
        <div class="card stack advice">
          <h2>What to record next</h2>
          <ul aria-label="Advice">
            {advice.map(({ text, takes }) => (
              <li>
                <span class="spacer">{text}</span>
                {sizeOf(takes) > 0 && (
                  <a class="button" href={linkTo(takes)}>
                    Record {counted(sizeOf(takes), "take")}
                  </a>
                )}
              </li>
            ))}
          </ul>
          {!advice.length && (
            <p class="quiet">Nothing stands out. Try it, and mark its mistakes.</p>
          )}
        </div>
      </div>
    </>
  );
}
