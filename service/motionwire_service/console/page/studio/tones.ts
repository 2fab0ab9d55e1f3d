/** Tones for a performer who looks elsewhere. */

const TONES = { count: [520, 0.06], begin: [880, 0.25], end: [390, 0.25] } as const;

let sound: AudioContext | undefined;

/** Call it from a click: a browser lets a page sound only then. */
export function allowTones(): void {
  (sound ??= new AudioContext()).resume();
}

export function play(tone: keyof typeof TONES): void {
  if (!sound) return;
  const [frequency, seconds] = TONES[tone];
  const note = new OscillatorNode(sound, { frequency });
  note.connect(new GainNode(sound, { gain: 0.15 })).connect(sound.destination);
  note.start();
  note.stop(sound.currentTime + seconds);
}
