/** What a phone shows while it streams to the studio. */

import { TRUST } from "../live/PhoneLink";
import { useRun } from "../live/run";
import { Scene } from "../live/Scene";
import { sensors } from "../live/sensors";
import { Brand, Problem, StateBadge } from "../parts/basics";
import { usePlace } from "../place";

/** The built-in model takes any phone, before there is one of the user's own. */
const ANY = { name: "repetitions", channels: [], settings: { repeats: true } };

export function Remote() {
  usePlace();
  const { state, busy, shown, problem, start, stop } = useRun();
  const begin = () => start(async () => ({ model: ANY, source: await sensors(ANY) }));
  return (
    <>
      <header class="remote">
        <Brand />
      </header>
      <main>
        <section class="stack" aria-label="Phone">
          <button class={busy ? undefined : "primary"} onClick={busy ? stop : begin}>
            {busy ? "Stop" : "Start"}
          </button>
          <Problem>{problem}</Problem>
          <div class="card stage">
            <div class="heading">
              <h2>{busy ? "Follow the prompts on the computer" : "Press Start"}</h2>
              <StateBadge state={state} role="status" />
            </div>
            {shown && busy ? (
              <Scene key={shown.history} history={shown.history} moving />
            ) : (
              <p class="quiet">Keep this page in front. {TRUST}</p>
            )}
          </div>
        </section>
      </main>
    </>
  );
}
