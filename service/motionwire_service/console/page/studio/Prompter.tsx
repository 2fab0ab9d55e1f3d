/** What to do now, large enough to read from across a room. */

import { useEffect, useRef } from "preact/hooks";
import type { Palette } from "../draw/colours";
import type { Prompt } from "../generated";
import { Bar, Name } from "../parts/basics";
import { titleOf } from "./project";
import { allowTones, play } from "./tones";

interface Props {
  prompt: Prompt;
  hue: Palette;
  active: boolean;
  press: (button: string) => void;
}

const KEYS: Record<string, string> = { " ": "done", u: "redo", q: "stop" };
const TYPED_IN = "input, select";
const PRESSED = `${TYPED_IN}, button, summary`;
const COUNTED_S = 3;

export function Prompter({ prompt, hue, active, press }: Props) {
  const { action, acting, paused, remaining, length, begun, total } = prompt;
  const count = Math.ceil(remaining);
  const counting = !acting && !paused && action !== null;

  useEffect(allowTones, []); // after a reload
  const was = useRef(acting);
  useEffect(() => {
    if (active && acting !== was.current) play(acting ? "begin" : "end");
    was.current = acting;
  }, [acting]);
  useEffect(() => void (active && counting && count <= COUNTED_S && play("count")), [count]);
  useEffect(() => {
    const shortcut = (event: KeyboardEvent) => {
      const button = KEYS[event.key];
      const taken = (event.target as Element).matches(event.key === " " ? PRESSED : TYPED_IN);
      if (!button || taken || event.repeat || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      press(button);
    };
    if (active) addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, [active]);

  const hint =
    action === ""
      ? "Do anything but the actions: walk, fidget, turn, reach for things."
      : acting
        ? "Do it once. If it is one that goes on, keep it up until the tone."
        : "Rest as you would in use.";
  const style = { "--hue": hue(action ?? ""), "--letters": action?.length ?? 0 };
  return (
    <div class={acting ? "prompter acting" : "prompter"} style={style}>
      <p class="now-do" role="status" aria-label="Prompt">
        {paused ? (
          "Paused"
        ) : action === null ? (
          "That was the last"
        ) : (
          <>
            <small>{acting ? "Now " : "Next "}</small>
            <Name label={titleOf(action)} />
          </>
        )}
      </p>
      <output aria-hidden="true">{counting && count}</output>
      <Bar share={1 - remaining / length} colour="currentColor" />
      <div class="toolbar">
        <span class="spacer">
          Take {Math.min(total, begun + +!acting)} of {total}. {hint}
        </span>
        <button disabled={!acting} title="Space" onClick={() => press("done")}>
          Done
        </button>
        <button disabled={!begun} title="U" onClick={() => press("redo")}>
          Redo last
        </button>
        <button title="Q" onClick={() => press("stop")}>
          Stop
        </button>
      </div>
    </div>
  );
}
