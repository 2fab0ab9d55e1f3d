import { useRef, useState } from "preact/hooks";
import { Problem } from "./parts/basics";
import { Modal } from "./parts/Modal";
import { explain, key } from "./server";

/** Asks for an API key, and keeps only one that the server takes. */
export function KeyDialog({ refusal, close }: { refusal?: string; close: () => void }) {
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState(refusal);

  async function submit(event: Event) {
    event.preventDefault();
    const typed = input.current!.value.trim();
    if (/[^ -~]/.test(typed)) return setProblem("A key has only plain letters, digits and signs.");
    try {
      await key.check(typed);
      key.set(typed);
      close();
    } catch (failure) {
      setProblem(explain(failure));
    }
  }

  return (
    <Modal title="This server needs a key" close={close}>
      <form class="stack" onSubmit={submit}>
        <p class="quiet">
          Give one of its <code>MOTIONWIRE_API_KEYS</code>. It is kept in this tab until you close
          it. {key.get() && "A new key ends any stream that this page is sending."}
        </p>
        <label class="field">
          <span>API key</span>
          <input ref={input} type="password" autocomplete="off" required />
        </label>
        <Problem>{problem}</Problem>
        <div class="toolbar">
          <button class="primary spacer">Continue</button>
          <button type="button" onClick={close}>
            Cancel
          </button>
        </div>
      </form>
    </Modal>
  );
}
