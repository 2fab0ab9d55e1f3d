/** How dropped files are taken into the project. */

import { STUDIO } from "../generated";
import { FileButton } from "../parts/files";
import { type Reading, ReadingOptions } from "../parts/ReadingOptions";
import type { Project } from "./project";

interface Props {
  project: Project;
  add: (files: File[]) => void;
  busy?: string;
  /** What files with no labels show. With none, they wait to be labelled. */
  action?: string;
  setAction: (action?: string) => void;
  reading: Reading;
  setReading: (reading: Reading) => void;
}

export function FileSource({ project, add, busy, action, setAction, reading, setReading }: Props) {
  const meanings = [undefined, ...project.actions.map(({ name }) => name), STUDIO.OTHER_MOTION];
  const words = (each?: string) =>
    each === undefined
      ? "waits for me to label it"
      : each
        ? `is one take of ${each}`
        : "is other motion";
  return (
    <>
      <p class="quiet">
        Drop recordings anywhere here, with any label files, or a zip of them. They are copied.
      </p>
      <label class="field stacked">
        <span>A file with no labels</span>
        <select onChange={({ currentTarget }) => setAction(meanings[currentTarget.selectedIndex])}>
          {meanings.map((each) => (
            <option selected={each === action}>{words(each)}</option>
          ))}
        </select>
      </label>
      <FileButton take={add} multiple disabled={Boolean(busy)}>
        {busy ?? "Choose files"}
      </FileButton>
      <ReadingOptions reading={reading} change={setReading} />
    </>
  );
}
