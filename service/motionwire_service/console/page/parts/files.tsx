/** The two ways to give the page a file: drop it anywhere on the view, or choose it. */

import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

interface Props {
  take: (files: File[]) => void;
  children: ComponentChildren;
}

export function DropTarget({ take, children }: Props) {
  const [over, setOver] = useState(false);
  return (
    <div
      class={over ? "view dropping" : "view"}
      onDragOver={(event) => setOver(Boolean(event.dataTransfer?.types.includes("Files")))}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        setOver(false);
        const files = [...(event.dataTransfer?.files ?? [])];
        if (files.length) take(files);
      }}
    >
      {children}
    </div>
  );
}

type ButtonProps = Props & { multiple?: boolean; primary?: boolean; disabled?: boolean };

export function FileButton({ take, children, multiple, primary, disabled }: ButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        class={primary ? "primary" : undefined}
        disabled={disabled}
        onClick={() => input.current!.click()}
      >
        {children}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple={multiple}
        onChange={({ currentTarget }) => {
          if (currentTarget.files?.length) take([...currentTarget.files]);
          currentTarget.value = ""; // so that the same file can be chosen again
        }}
      />
    </>
  );
}
