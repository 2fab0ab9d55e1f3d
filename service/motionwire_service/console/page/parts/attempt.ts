import { useState } from "preact/hooks";
import { explain } from "../server";

/** Work that the user asks for: what is being done, and why the last failed. */
export function useAttempt() {
  const [busy, setBusy] = useState<string>();
  const [problem, setProblem] = useState<string>();
  async function attempt(doing: string, work: () => Promise<unknown>) {
    setBusy(doing);
    setProblem(undefined);
    await work().catch((failure) => setProblem(explain(failure)));
    setBusy(undefined);
  }
  return { busy, problem, attempt };
}

export type Attempt = ReturnType<typeof useAttempt>["attempt"];
