/** The device's own accelerometer and gyroscope, as a source. */

import type { ModelInfo } from "motionwire-client";
import type { Source } from "./playback";

type Triad = (number | null | undefined)[];

/** Safari on iOS reports acceleration with the opposite sign to the standard's. */
const IOS = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
const ACCELERATION = IOS ? "-m/s^2" : "m/s^2";
const EVENTS_FOR_RATE = 20;
const WAIT_MS = 3000;

const xyz = (vector: DeviceMotionEventAcceleration | null): Triad => [
  vector?.x,
  vector?.y,
  vector?.z,
];
const total = (event: DeviceMotionEvent) => xyz(event.accelerationIncludingGravity);
const linear = (event: DeviceMotionEvent) => xyz(event.acceleration);
const gravity = (event: DeviceMotionEvent) =>
  total(event).map((value, axis) => (value ?? NaN) - (linear(event)[axis] ?? NaN));
const turning = ({ rotationRate: rate }: DeviceMotionEvent) => [
  rate?.alpha,
  rate?.beta,
  rate?.gamma,
];

/** Call it straight from a tap: iOS asks for permission only then. */
export async function sensors(model: ModelInfo): Promise<Source> {
  await permission();
  const rate = await measuredRate();
  const triads = new Map<string, (event: DeviceMotionEvent) => Triad>([
    ["acc", total],
    ["gyro", turning],
  ]);
  const wants = (pattern: RegExp) => model.channels.some((channel) => pattern.test(channel));
  if (wants(/^gravity/i)) triads.set("gravity", gravity);
  // The server knows whether a model's accelerometer felt gravity, and takes the one that fits.
  if (wants(/^(lin|user|free|accelerometer)/i)) triads.set("linear_acceleration", linear);
  const channels = [...triads.keys()].flatMap((stem) => [..."xyz"].map((a) => `${stem}_${a}`));
  const units = Object.fromEntries(
    channels.map((name) => [name, name.startsWith("gyro") ? "deg/s" : ACCELERATION]),
  );
  return {
    title: "This device's sensors",
    options: { channels, rate, units, timed: true },
    figure: null,
    notes: [],
    async play(outlet, stop) {
      // A dark screen gets no events. Where the lock is refused, the stream still works.
      const lock = navigator.wakeLock?.request("screen").catch(() => undefined);
      const send = (event: DeviceMotionEvent) => {
        const row = [...triads.values()].flatMap((triad) => triad(event));
        outlet.frames([row], [event.timeStamp / 1000]);
      };
      addEventListener("devicemotion", send, { signal: stop });
      if (!stop.aborted) await new Promise((done) => stop.addEventListener("abort", done));
      lock?.then((held) => held?.release());
    },
  };
}

async function permission(): Promise<void> {
  if (!isSecureContext) {
    throw new Error("Browsers give motion sensors only to HTTPS pages: serve with --https.");
  }
  const guarded = globalThis.DeviceMotionEvent as { requestPermission?(): Promise<string> };
  if ((await guarded?.requestPermission?.()) === "denied") {
    throw new Error(
      "Access to motion was refused. Close the browser and reopen it to be asked again.",
    );
  }
}

/** `event.interval` will not do: browsers disagree on its unit. */
function measuredRate(): Promise<number> {
  const listening = new AbortController();
  const times: number[] = [];
  return new Promise<void>((enough) => {
    const count = (event: DeviceMotionEvent) => {
      if (total(event)[0] != null && times.push(event.timeStamp) === EVENTS_FOR_RATE) enough();
    };
    addEventListener("devicemotion", count, { signal: listening.signal });
    setTimeout(enough, WAIT_MS);
  }).then(() => {
    listening.abort();
    if (times.length < 3) {
      throw new Error("This device gives no motion readings. Open the page on a phone.");
    }
    return Math.round((1000 * (times.length - 1)) / (times.at(-1)! - times[0]!));
  });
}
