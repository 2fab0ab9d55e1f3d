/** Fields for what files do not say themselves. The server's messages name them as "option x". */

import { READING_FIELDS } from "../generated";

/** By the option's name, as typed. */
export type Reading = Record<string, string>;

interface Props {
  reading: Reading;
  change: (reading: Reading) => void;
}

export function ReadingOptions({ reading, change }: Props) {
  function set(name: string, value: string) {
    const { [name]: _, ...others } = reading;
    change(value ? { ...others, [name]: value } : others);
  }
  const given = Object.keys(reading);
  return (
    <details class="options">
      <summary>Reading options{given.length > 0 && `: ${given.join(", ")}`}</summary>
      <div class="card">
        {READING_FIELDS.map(({ name, placeholder, help }) => (
          <div key={name}>
            <label class="field">
              <span>{name}</span>
              {placeholder ? (
                <input
                  type="text"
                  autocapitalize="off"
                  spellcheck={false}
                  placeholder={placeholder}
                  defaultValue={reading[name]}
                  aria-description={help}
                  onChange={({ currentTarget }) => set(name, currentTarget.value.trim())}
                />
              ) : (
                <input
                  type="checkbox"
                  checked={name in reading}
                  aria-description={help}
                  onChange={({ currentTarget }) => set(name, currentTarget.checked ? "true" : "")}
                />
              )}
            </label>
            <small class="quiet">{help}</small>
          </div>
        ))}
      </div>
    </details>
  );
}
