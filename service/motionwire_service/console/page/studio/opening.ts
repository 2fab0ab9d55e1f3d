/** The recording that is open in the editor, and its unsaved labels. Both outlive a reload. */

import { useState } from "preact/hooks";
import type { LabelledFrames } from "../generated";

const OPENED = "motionwire-opened";

export interface Purpose {
  /** The time to show. */
  at?: number;
  /** Is told its id if it is saved. One that waited has a new one. */
  saved?: (id: string) => void;
}

export type Open = (id: string, purpose?: Purpose) => void;

export function useOpening() {
  const [opened, setOpened] = useState(() => sessionStorage.getItem(OPENED) ?? "");
  const [purpose, setPurpose] = useState<Purpose>({});
  const open: Open = (id, given = {}) => {
    setPurpose(given);
    sessionStorage.setItem(OPENED, id);
    setOpened(id);
  };
  return { opened, purpose, open, close: () => open("") };
}

interface Unsaved {
  /** The recording's, when they were begun. */
  version: string;
  intervals: LabelledFrames[];
}

/** Kept in the browser, by the recording's whole path. */
export function unsavedLabels(path: string) {
  const name = `motionwire-labels ${path}`;
  return {
    get: (): Unsaved | null => JSON.parse(localStorage.getItem(name) ?? "null"),
    set: (unsaved: Unsaved) => localStorage.setItem(name, JSON.stringify(unsaved)),
    discard: () => localStorage.removeItem(name),
  };
}
