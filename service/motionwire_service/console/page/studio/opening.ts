/** The recording that is open in the editor, and its unsaved labels. Both outlive a reload. */

import { useRef, useState } from "preact/hooks";
import type { LabelledFrames } from "../generated";

const OPENED = "motionwire-opened";

/** `saved` is told its id if it is saved. One that waited has a new one. */
export type Open = (id: string, saved?: (id: string) => void) => void;

export function useOpening() {
  const [opened, setOpened] = useState(() => sessionStorage.getItem(OPENED) ?? "");
  const listener = useRef<Parameters<Open>[1]>(undefined);
  const open: Open = (id, saved) => {
    listener.current = saved;
    sessionStorage.setItem(OPENED, id);
    setOpened(id);
  };
  return { opened, open, close: () => open(""), saved: (id: string) => listener.current?.(id) };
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
