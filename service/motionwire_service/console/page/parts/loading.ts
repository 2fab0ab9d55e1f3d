import { useEffect, useRef, useState } from "preact/hooks";
import { explain } from "../server";

export interface Loaded<Value> {
  value?: Value;
  failure?: unknown;
  /** The failure in words. */
  problem?: string;
}

/** The result of `load` for the present `inputs`. An answer for earlier ones is dropped. */
export function useLoaded<Value>(load: () => Promise<Value>, inputs: unknown[]): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value>>({});
  useEffect(() => {
    let wanted = true;
    setState({});
    load().then(
      (value) => wanted && setState({ value }),
      (failure) => wanted && setState({ failure, problem: explain(failure) }),
    );
    return () => void (wanted = false);
  }, inputs);
  return state;
}

/**
 * The same, loaded again and again. `pause` gives the seconds to wait after a value, and `load` gets
 * the one before, which stays until another comes.
 */
export function usePolled<Value>(
  load: (before?: Value) => Promise<Value>,
  pause: (value?: Value) => number,
  inputs: unknown[],
): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value>>({});
  const latest = useRef<Value | undefined>(undefined);
  useEffect(() => {
    let timer: number;
    let wanted = true;
    const poll = async () => {
      const answer: Loaded<Value> = await load(latest.current).then(
        (value) => ({ value }),
        (failure) => ({ value: latest.current, failure, problem: explain(failure) }),
      );
      if (!wanted) return;
      latest.current = answer.value;
      setState(answer);
      timer = setTimeout(poll, 1000 * pause(answer.value));
    };
    setState({ value: latest.current });
    poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, inputs);
  return state;
}
