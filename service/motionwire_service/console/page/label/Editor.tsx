/** Edit a recording's segments. Where they come from and where they go is up to the caller. */

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { palette } from "../draw/colours";
import { drawSkeleton } from "../draw/skeleton";
import type { Surface } from "../draw/surface";
import { Canvas } from "../parts/Canvas";
import { Viewer } from "../viewer/Viewer";
import { clock } from "../wording";
import type { Editing } from "./editing";
import { pieceAt } from "./edits";
import { Inspector } from "./Inspector";
import { Strip } from "./Strip";

interface Props {
  editing: Editing;
  /** The names to offer, besides those in use. */
  actions: string[];
  /** Whether it is on screen, and so takes the keyboard's shortcuts. */
  active: boolean;
  /** Before and after Undo and Redo. */
  heading: ComponentChildren;
  children: ComponentChildren;
}

export function Editor({ editing, actions, active, heading, children }: Props) {
  const { recording, edits, panning, chosen, cursor, setCursor } = editing;
  const { signal, figure } = recording;
  const { pieces } = edits;
  const names = [...new Set([...actions, ...pieces.map(({ label }) => label)])].filter(Boolean);
  const hue = palette(names);
  const usual = chosen?.label ?? names[0] ?? "";

  useEffect(() => {
    const shortcut = (event: KeyboardEvent) => {
      const letter = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
      if (letter !== "z" && letter !== "y") return;
      event.preventDefault();
      if (letter === "y" || event.shiftKey) edits.redo();
      else edits.undo();
    };
    if (active) addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, [active]);

  const under = pieceAt(pieces, cursor);
  const pose = (surface: Surface) =>
    drawSkeleton(surface, signal, figure!, cursor, under ? hue(under.label) : surface.theme.quiet);
  const position = (
    <label class="field spacer position">
      <span>Position</span>
      <input
        type="range"
        aria-valuetext={clock(signal.time(cursor), 2)}
        max={signal.end}
        value={cursor}
        onInput={({ currentTarget: { valueAsNumber: frame } }) => {
          setCursor(frame);
          panning.reveal(signal.time(frame));
        }}
      />
    </label>
  );

  return (
    <>
      <div class="card stack">
        <div class="toolbar">
          {heading}
          <button disabled={!edits.canUndo} onClick={() => edits.undo()}>
            Undo
          </button>
          <button disabled={!edits.canRedo} onClick={() => edits.redo()}>
            Redo
          </button>
          {children}
        </div>
        <Viewer
          {...{ recording, panning, hue }}
          runs={pieces.map((each) => signal.timed(each))}
          focus={signal.time(cursor)}
          controls={position}
        >
          <Strip {...{ editing, hue, usual }} />
        </Viewer>
      </div>
      <div class="beside">
        <Inspector {...{ editing, names, usual }} />
        {figure && (
          <div class="card frame pose">
            <Canvas draw={pose} label="The pose at the position" />
          </div>
        )}
      </div>
    </>
  );
}
