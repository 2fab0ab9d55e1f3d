/** Whether a session's frames are coming. It goes by what was seen to arrive, and by nobody's date. */

const QUIET_S = 5;
/** A device that sends in batches is silent for as long as each lasts, up to this. */
const LONGEST_BATCH_S = 30;

export class Activity {
  #heard = false;
  #quietAt = performance.now() + 1000 * QUIET_S;

  /** The session had `frames` before anyone looked, and they may be any age. */
  constructor(
    private frames: number,
    readonly rate: number,
  ) {}

  get state(): "Waiting" | "Live" | "Idle" {
    if (performance.now() > this.#quietAt) return "Idle";
    return this.#heard ? "Live" : "Waiting";
  }

  /** The session now has this many frames. */
  reach(frames: number): void {
    if (frames <= this.frames) return;
    this.hear(Math.min(LONGEST_BATCH_S, (frames - this.frames) / this.rate));
    this.frames = frames;
  }

  /** The source gave a sign of life. */
  hear(batchSeconds = 0): void {
    this.#heard = true;
    this.#quietAt = performance.now() + 1000 * (QUIET_S + batchSeconds);
  }
}
