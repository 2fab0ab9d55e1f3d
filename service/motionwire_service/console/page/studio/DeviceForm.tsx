/** Any source of `motionwire record`, on the machine that runs the studio. */

import { useState } from "preact/hooks";
import type { SourceWish } from "../generated";
import { type Reading, ReadingOptions } from "../parts/ReadingOptions";

const EXAMPLES = [
  "webcam",
  "serial:/dev/ttyACM0",
  "serial:COM3",
  "azure-kinect",
  "kinect-v2",
  "lsl:NAME",
  "mqtt://HOST/TOPIC",
];

export function DeviceForm({ connect }: { connect: (wish: SourceWish) => void }) {
  const [name, setName] = useState("");
  const [reading, setReading] = useState<Reading>({});
  const picture = /^webcam|\.(mp4|mov|avi|mkv|webm|m4v|mpg|wmv)$/i.test(name);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const text = (field: string) => (fields.get(field) as string | null) || null;
    const number = (field: string) => Number(text(field)) || null;
    const options = { zone: text("zone"), baud: number("baud"), hands: number("hands") };
    connect({ kind: "device", name: name.trim(), reading, ...options });
  }

  return (
    <form class="stack" onSubmit={submit}>
      <div class="field">
        <input
          class="spacer"
          list="devices"
          aria-label="Device's name"
          placeholder="webcam, serial:PORT, …"
          autocapitalize="off"
          spellcheck={false}
          required
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
        <button>Connect</button>
      </div>
      <datalist id="devices">
        {EXAMPLES.map((example) => (
          <option value={example} />
        ))}
      </datalist>
      {picture && (
        <label class="field">
          <span>Track</span>
          <select name="hands">
            <option value="">The body</option>
            <option value="1">One hand</option>
            <option value="2">Both hands</option>
          </select>
        </label>
      )}
      {(picture || /kinect/i.test(name)) && (
        <label class="field">
          <span>Zone</span>
          <input name="zone" class="spacer" placeholder="anywhere, or LEFT:RIGHT" />
        </label>
      )}
      {/^(serial|com\d|\/dev\/)/i.test(name) && (
        <label class="field">
          <span>Baud</span>
          <input name="baud" type="number" min={1} placeholder="115200" />
        </label>
      )}
      <ReadingOptions reading={reading} change={setReading} />
    </form>
  );
}
