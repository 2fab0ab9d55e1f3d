/** The console's frame: its views, and the API key. */
/*! Bundled with Preact, MIT License, Copyright (c) 2015-present Jason Miller */

import { render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Clips } from "./clips/Clips";
import { KeyDialog } from "./KeyDialog";
import { Label } from "./label/Label";
import { Live } from "./live/Live";
import { Watch } from "./live/Watch";
import { type Catalog, useCatalog } from "./models/catalog";
import { Models } from "./models/Models";
import { Problem } from "./parts/basics";
import { isRefusal, key } from "./server";

const VIEWS = ["Live", "Watch", "Clips", "Models", "Label"] as const;

/** An address such as `#watch?session=…`. A token in it is taken out of sight and history. */
function place() {
  const [name, query] = location.hash.slice(1).split("?");
  const wishes = new URLSearchParams(query);
  if (wishes.has("token")) {
    key.set(wishes.get("token")!);
    wishes.delete("token");
    history.replaceState(null, "", `#${name}?${wishes}`);
  }
  return { view: VIEWS.find((view) => view.toLowerCase() === name) ?? "Live", wishes };
}

function Console() {
  const [{ view, wishes }, setPlace] = useState(place);
  const [asking, setAsking] = useState(false);
  const { value: catalog, failure, problem } = useCatalog();
  const refused = isRefusal(failure, "unauthorized");
  const refusal = refused && key.get() ? problem : undefined;
  // A view that was opened stays, so that its stream or unsaved work outlives a look at another.
  const opened = useRef(new Set<string>()).current.add(view);

  useEffect(() => addEventListener("hashchange", () => setPlace(place())), []);
  useEffect(() => void (document.title = `${view} · Motionwire`), [view]);
  // Once the page is in use, a dialog would cover its Stop and its unsaved work.
  useEffect(() => void (refused && !catalog && setAsking(true)), [refused]);

  // Sessions and tokens belong to a key, so the views that hold them begin again with a new one.
  const pages = ({ models, problems, streams, clips }: Catalog) => ({
    Live: <Live key={key.get()} models={streams} wishes={wishes} />,
    Watch: view === "Watch" && <Watch key={key.get()} models={streams} wishes={wishes} />,
    Clips: <Clips models={clips} />,
    Models: <Models models={models} problems={problems} />,
    Label: <Label models={streams} active={view === "Label"} />,
  });
  return (
    <>
      <header>
        <h1>
          <img src="console/static/icon.svg" alt="" />
          Motionwire
        </h1>
        <nav aria-label="Views">
          {VIEWS.map((name) => (
            <a href={`#${name.toLowerCase()}`} aria-current={name === view ? "page" : undefined}>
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
          VIEWS.filter((name) => opened.has(name)).map((name) => (
            <section key={name} aria-label={name} hidden={name !== view}>
              {pages(catalog)[name]}
            </section>
          ))}
      </main>
      {asking && <KeyDialog refusal={refusal} close={() => setAsking(false)} />}
    </>
  );
}

// A file dropped where no view takes it would replace the page, and lose its unsaved work.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
render(<Console />, document.getElementById("console")!);
