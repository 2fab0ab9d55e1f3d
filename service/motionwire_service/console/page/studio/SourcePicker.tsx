/** Connect the studio to a phone, a device or the simulator, or show the caller's way to give files. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { SIMULATED_ACTIONS, type SourceWish } from "../generated";
import { useAttempt } from "../parts/attempt";
import { Choice, Problem } from "../parts/basics";
import { hertz } from "../wording";
import { DeviceForm } from "./DeviceForm";
import type { Feed } from "./feed";
import type { Project } from "./project";

const KINDS = ["Phone", "Device", "Simulator", "Files"] as const;
const SPEEDS = [1, 4, 16];

interface Props {
  project: Project;
  feed?: Feed;
  /** Of its radio buttons, which no other view's may share. */
  name: string;
  /** Shown for Files. */
  children: ComponentChildren;
}

export function SourcePicker({ project, feed, name, children }: Props) {
  const [picked, pick] = useState<(typeof KINDS)[number]>();
  const kind = picked ?? KINDS.find((each) => each.toLowerCase() === feed?.kind) ?? "Phone";
  const { problem, attempt } = useAttempt();
  const connect = (wish: SourceWish) =>
    attempt("Connecting…", () => project.change("/source", wish));
  const disconnect = () => attempt("Closing…", () => project.change("/source/disconnect"));
  const own = feed?.kind === kind.toLowerCase() ? feed : undefined;
  const connected = own?.state === "waiting" || own?.state === "live";

  function simulate(event: SubmitEvent) {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    attempt("Connecting…", async () => {
      const first = project.actions.length ? [] : SIMULATED_ACTIONS.slice(0, 3);
      for (const name of first) await project.change("/actions", { name });
      const wish = { kind: "simulator", name: fields.get("sensor"), speed: +fields.get("speed")! };
      await project.change("/source", wish);
    });
  }

  const forms = {
    Phone: (
      <>
        <p class="quiet">
          Its accelerometer and gyroscope, with no app. This opens a port on your network, at which
          whoever scans the code can stream, and do nothing else.
        </p>
        <button onClick={() => connect({ kind: "phone" })}>Connect a phone</button>
      </>
    ),
    Device: <DeviceForm connect={connect} />,
    Simulator: (
      <form class="stack" onSubmit={simulate}>
        <p class="quiet">
          A simulated person who follows the prompts, and knows {SIMULATED_ACTIONS.join(", ")}.
        </p>
        <div class="toolbar">
          <select name="sensor" aria-label="Sensor">
            <option value="skeleton">Skeleton</option>
            <option value="imu">Wrist sensor</option>
          </select>
          <select name="speed" aria-label="Speed">
            {SPEEDS.map((times) => (
              <option value={times}>{times}×</option>
            ))}
          </select>
          <button class="spacer">Connect</button>
        </div>
      </form>
    ),
    Files: children,
  };
  return (
    <div class="stack sources">
      <Choice name={name} options={KINDS} chosen={kind} choose={pick} />
      {connected && (
        <div class="toolbar">
          <span class="spacer quiet">
            {own.about
              ? `${own.about.channels.length} channels at ${hertz(own.about.rate)}`
              : "Waiting for frames"}
          </span>
          <button onClick={disconnect}>Disconnect</button>
        </div>
      )}
      {/* Hidden and not removed, so that a device that fails still has what was typed for it. */}
      <div key={kind} class="stack" hidden={connected}>
        {forms[kind]}
      </div>
      <Problem>{problem ?? own?.problem}</Problem>
    </div>
  );
}
