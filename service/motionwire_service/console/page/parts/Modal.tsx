import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  /** Called for Escape. The caller stops showing it. */
  close: () => void;
  wide?: boolean;
  children: ComponentChildren;
}

export function Modal({ title, close, wide, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} class={wide ? "card large" : "card"} aria-label={title} onClose={close}>
      <div class="stack">
        <h2 class="title">{title}</h2>
        {children}
      </div>
    </dialog>
  );
}
