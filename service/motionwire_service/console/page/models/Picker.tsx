/** Choose among a few models, or thousands. */

import type { ModelInfo } from "motionwire-client";
import { useState } from "preact/hooks";
import { counted } from "../wording";

const FEW = 30;
const MOST_LISTED = 200;

/** The models to list, how many more match, and where there are many, a field that narrows them. */
export function useSearch(models: ModelInfo[]) {
  const [text, setText] = useState("");
  const many = models.length > FEW;
  const wanted = many ? text.trim().toLowerCase() : "";
  const found = models.filter(({ name }) => name.toLowerCase().includes(wanted));
  const field = many && (
    <input
      type="search"
      aria-label="Find by name"
      placeholder={`Find among ${counted(models.length, "model")}`}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  );
  const left = found.length - MOST_LISTED;
  const more = left > 0 && `${left.toLocaleString("en")} more: type part of a name`;
  return { listed: found.slice(0, MOST_LISTED), more, field };
}

interface Props {
  models: ModelInfo[];
  name?: string;
  choose: (name: string) => void;
  disabled?: boolean;
}

export function ModelPicker({ models, name, choose, disabled }: Props) {
  const { listed, more, field } = useSearch(models);
  const has = (among: ModelInfo[]) => among.some((each) => each.name === name);
  return (
    <>
      <label class="field">
        <span>Model</span>
        <select value={name} disabled={disabled} onChange={(e) => choose(e.currentTarget.value)}>
          {!has(listed) && (
            <option value={name}>{has(models) ? name : `${name} (not served)`}</option>
          )}
          {listed.map((each) => (
            <option key={each.name} value={each.name}>
              {each.name}
            </option>
          ))}
          {more && <option disabled>{more}</option>}
        </select>
      </label>
      {!disabled && field}
    </>
  );
}
