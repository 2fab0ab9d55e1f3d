/** The console's frame: navigation, the list of models, and the API key. */
/*! Bundled with Preact, MIT License, Copyright (c) 2015-present Jason Miller */

import type { Models as Catalog } from "motionwire-client";
import { render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Clips } from "./Clips";
import { KeyDialog } from "./KeyDialog";
import { Label } from "./label/Label";
import { Live } from "./live/Live";
import { Watch } from "./live/Watch";
import { isBuiltIn } from "./models/kinds";
import { Models } from "./models/Models";
import { Problem } from "./parts/basics";
import { usePolled } from "./parts/loading";
import { get, key } from "./server";

const VIEWS = ["Live", "Watch", "Clips", "Models", "Label"] as const;
const MODELS_EVERY_S = 10;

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
  const [asking, setAsking] = useState<string>();
  key.onRefused = (why) => setAsking((now) => now ?? (key.get() ? why : ""));
  const unlocked = asking === undefined;
  const catalog = usePolled(() => get<Catalog>("/v1/models"), MODELS_EVERY_S, unlocked);
  // A view that was opened stays, so that its stream or unsaved work outlives a look at another.
  const opened = useRef(new Set<string>()).current.add(view);

  useEffect(() => addEventListener("hashchange", () => setPlace(place())), []);
  useEffect(() => void (document.title = `${view} · Motionwire`), [view]);

  // Each view begins with its first model, which should be the user's own.
  const models = [...(catalog.value?.models ?? [])].sort((a, b) => +isBuiltIn(a) - +isBuiltIn(b));
  const streams = models.filter(({ kind }) => kind === "stream");
  const pages = {
    Live: <Live models={streams} wishes={wishes} />,
    Watch: <Watch models={streams} wishes={wishes} active={view === "Watch" && unlocked} />,
    Clips: <Clips models={models.filter(({ kind }) => kind !== "stream")} />,
    Models: <Models models={models} problems={catalog.value?.problems ?? {}} />,
    Label: <Label models={streams} active={view === "Label"} />,
  };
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
          <button class="plain" onClick={() => setAsking("")}>
            Change key
          </button>
        )}
      </header>
      <main>
        <Problem>{unlocked && !catalog.value && catalog.problem}</Problem>
        {catalog.value &&
          VIEWS.filter((name) => opened.has(name)).map((name) => (
            <section key={name} aria-label={name} hidden={name !== view}>
              {pages[name]}
            </section>
          ))}
      </main>
      {!unlocked && <KeyDialog refusal={asking} done={() => setAsking(undefined)} />}
    </>
  );
}

// A file dropped where no view takes it would replace the page, and lose its unsaved work.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
render(<Console />, document.getElementById("console")!);
