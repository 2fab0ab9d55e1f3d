/** Small pieces that several views share. Users' text only ever goes into them as text. */

import type { ComponentChildren } from "preact";
import type { Palette } from "../draw/colours";
import { percent } from "../wording";

export function Brand() {
  return (
    <h1>
      <img src="console/static/icon.svg" alt="" />
      Motionwire
    </h1>
  );
}

export function Problem({ children }: { children?: ComponentChildren }) {
  if (!children) return null;
  return (
    <p class="problem" role="alert">
      {children}
    </p>
  );
}

export function Notes({ notes }: { notes: readonly string[] }) {
  if (!notes.length) return null;
  return (
    <ul class="notes" aria-label="Notes">
      {notes.map((note) => (
        <li>{note}</li>
      ))}
    </ul>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** A name is never cut. It wraps, where it can after an underscore. */
export function Name({ label }: { label: string }) {
  return <>{label.match(/[^_]*_+|[^_]+/g)?.flatMap((part) => [part, <wbr />])}</>;
}

export function Action({ label, hue }: { label: string; hue: Palette }) {
  return (
    <span class="action">
      <i style={{ background: hue(label) }} />
      <span>
        <Name label={label} />
      </span>
    </span>
  );
}

interface VerdictProps {
  label?: string | null;
  /** What stands in the place of no label. */
  otherwise: string;
  /** The labels that it may show. The longest sets the size, so nothing moves as they change. */
  among: readonly string[];
  children?: ComponentChildren;
}

export function Verdict({ label, otherwise, among, children }: VerdictProps) {
  const letters = Math.max(1, ...among.map(({ length }) => length));
  return (
    <div class="verdict" style={{ "--letters": letters }}>
      <strong class={label ? undefined : "quiet"}>
        <Name label={label ?? otherwise} />
      </strong>
      {children}
    </div>
  );
}

export function StateBadge({ state, role }: { state: string; role?: "status" }) {
  return (
    <span class={`state ${state.toLowerCase()}`} role={role}>
      {state}
    </span>
  );
}

export function Tags({ tags }: { tags: Record<string, string> }) {
  return (
    <span class="chips">
      {Object.entries(tags).map(([name, value]) => (
        <span>
          {name}: {value}
        </span>
      ))}
    </span>
  );
}

export function Bar({ share, colour }: { share: number; colour?: string }) {
  return (
    <span class="bar" aria-hidden="true">
      <i style={{ width: percent(share), background: colour }} />
    </span>
  );
}

export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

interface ChoiceProps<Value> {
  name: string;
  options: readonly Value[];
  chosen: Value;
  choose: (value: Value) => void;
  disabled?: boolean;
}

/** Radio buttons that look like a row of tabs. */
export function Choice<Value extends string>(props: ChoiceProps<Value>) {
  return (
    <div class="choice" role="radiogroup" aria-label={props.name}>
      {props.options.map((option) => (
        <label>
          <input
            type="radio"
            name={props.name}
            checked={option === props.chosen}
            disabled={props.disabled}
            onChange={() => props.choose(option)}
          />
          <span>{option}</span>
        </label>
      ))}
    </div>
  );
}
