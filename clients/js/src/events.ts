/** What a stream tells its listeners, whether its model runs on a server or here. */

import type { Classified, Segment, Update } from "./generated.js";

export type Status = "open" | "reconnecting" | "ended" | "failed";

export interface StreamEvents {
  update: Update;
  /** Each final segment, once and in order. */
  segment: Segment;
  classified: Classified;
  status: Status;
  /** The stream has given up. Every later call throws the same error. */
  error: Error;
}

type Listeners = { [Name in keyof StreamEvents]: Set<(value: StreamEvents[Name]) => void> };

export class Emitter {
  readonly #listeners: Listeners = {
    update: new Set(),
    segment: new Set(),
    classified: new Set(),
    status: new Set(),
    error: new Set(),
  };

  /** Returns a function that stops listening. */
  on<Name extends keyof StreamEvents>(name: Name, listener: (value: StreamEvents[Name]) => void) {
    this.#listeners[name].add(listener);
    return (): void => void this.#listeners[name].delete(listener);
  }

  /** Each listener runs on its own, so that one which throws cannot break the session. */
  protected emit<Name extends keyof StreamEvents>(name: Name, value: StreamEvents[Name]): void {
    for (const listener of this.#listeners[name]) queueMicrotask(() => listener(value));
  }
}
