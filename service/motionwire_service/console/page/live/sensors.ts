/** The device's own accelerometer and gyroscope, as a source. */

import type { ModelInfo } from "motionwire-client";
import type { Columns } from "../generated";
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
const hasReading = (event: DeviceMotionEvent) => total(event)[0] != null;
const linear = (event: DeviceMotionEvent) => xyz(event.acceleration);
const gravity = (event: DeviceMotionEvent) =>
  total(event).map((value, axis) => (value ?? NaN) - (linear(event)[axis] ?? NaN));
const turning = ({ rotationRate: rate }: DeviceMotionEvent) => [
  rate?.alpha,
  rate?.beta,
  rate?.gamma,
];

const SENSORS = { acc: total, gyro: turning, gravity, linear_acceleration: linear };

function columnsOf(sensors: string[]): Columns {
  const channels = sensors.flatMap((stem) => [..."xyz"].map((axis) => `${stem}_${axis}`));
  const unit = (name: string) => (name.startsWith("gyro") ? "deg/s" : ACCELERATION);
  const units = Object.fromEntries(channels.map((name) => [name, unit(name)]));
  return { channels, units, layout: null };
}

/** All that a phone can send. */
export const PHONE = columnsOf(Object.keys(SENSORS));

/** Call it straight from a tap: iOS asks for permission only then. */
export async function sensors(model: Pick<ModelInfo, "channels">): Promise<Source> {
  await permission();
  const rate = await measuredRate();
  const sent: (keyof typeof SENSORS)[] = ["acc", "gyro"];
  const wants = (pattern: RegExp) => model.channels.some((channel) => pattern.test(channel));
  if (wants(/^gravity/i)) sent.push("gravity");
  // The server knows whether a model's accelerometer felt gravity, and takes the one that fits.
  if (wants(/^(lin|user|free|accelerometer)/i)) sent.push("linear_acceleration");
  return {
    title: "This device's sensors",
    options: { ...columnsOf(sent), rate, timed: true },
    figure: null,
    notes: [],
    async play(outlet, stop) {
      // A dark screen gets no events. Where the lock is refused, the stream still works.
      const lock = navigator.wakeLock?.request("screen").catch(() => undefined);
      let first: number | undefined;
      const send = (event: DeviceMotionEvent) => {
        if (!hasReading(event)) return;
        first ??= event.timeStamp;
        const row = sent.flatMap((name) => SENSORS[name](event));
        outlet.frames([row], [(event.timeStamp - first) / 1000]);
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
      if (hasReading(event) && times.push(event.timeStamp) === EVENTS_FOR_RATE) enough();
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
