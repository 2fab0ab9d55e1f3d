/** The console's frame: its views, and the API key. */

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Clips } from "./clips/Clips";
import { KeyDialog } from "./KeyDialog";
import { Label } from "./label/Label";
import { Live } from "./live/Live";
import { Watch } from "./live/Watch";
import { type Catalog, useCatalog } from "./models/catalog";
import { Models } from "./models/Models";
import { Brand, Problem } from "./parts/basics";
import { usePlace } from "./place";
import { isRefusal, key } from "./server";

const VIEWS = ["Live", "Watch", "Clips", "Models", "Label"] as const;

/** What the studio adds. */
interface Props {
  /** Its views, which come first. */
  steps?: Record<string, (catalog: Catalog) => ComponentChildren>;
  /** It changes as soon as the served models do. */
  served?: string;
  children?: ComponentChildren;
}

export function Console({ steps = {}, served, children }: Props) {
  const views = [...Object.keys(steps), ...VIEWS];
  const { name, wishes } = usePlace();
  const view = views.find((each) => each.toLowerCase() === name) ?? views[0]!;
  const [asking, setAsking] = useState(false);
  const { value: catalog, failure, problem } = useCatalog(served);
  const refused = isRefusal(failure, "unauthorized");
  const refusal = refused && key.get() ? problem : undefined;
  // A view that was opened stays, so that its stream or unsaved work outlives a look at another.
  const opened = useRef(new Set<string>()).current.add(view);

  useEffect(() => void (document.title = `${view} · Motionwire`), [view]);
  // Once the page is in use, a dialog would cover its Stop and its unsaved work.
  useEffect(() => void (refused && !catalog && setAsking(true)), [refused]);

  // Sessions and tokens belong to a key, so the views that hold them begin again with a new one.
  const pages = ({
    models,
    problems,
    streams,
    clips,
  }: Catalog): Record<string, ComponentChildren> => ({
    Live: <Live key={key.get()} models={streams} wishes={wishes} />,
    Watch: view === "Watch" && <Watch key={key.get()} models={streams} wishes={wishes} />,
    Clips: <Clips models={clips} />,
    Models: <Models models={models} problems={problems} />,
    Label: <Label models={streams} active={view === "Label"} />,
  });
  return (
    <>
      <header>
        <Brand />
        <nav aria-label="Views">
          {views.map((name) => (
            <a
              href={`#${name.toLowerCase()}`}
              class={name in steps ? "step" : undefined}
              aria-current={name === view ? "page" : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        {key.get() && (
          <button class="plain" onClick={() => setAsking(true)}>
            Change key
          </button>
        )}
      </header>
      <main>
        {refused && !asking && (
          <div class="toolbar refusal">
            <Problem>
              {refusal
                ? `The server refuses this page: ${refusal}. On a phone, scan the code again.`
                : "This server needs a key."}
            </Problem>
            <button onClick={() => setAsking(true)}>Give a key</button>
          </div>
        )}
        <Problem>{!refused && !catalog && problem}</Problem>
        {catalog &&
          views
            .filter((name) => opened.has(name))
            .map((name) => (
              <section key={name} aria-label={name} hidden={name !== view}>
                {steps[name] ? steps[name](catalog) : pages(catalog)[name]}
              </section>
            ))}
      </main>
      {children}
      {asking && <KeyDialog refusal={refusal} close={() => setAsking(false)} />}
    </>
  );
}
