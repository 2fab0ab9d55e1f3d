// Generated from the Python definitions by `python -m tests.typescript`. Do not edit.

export interface Code {
  /** The squares of a QR code, with its margin: 1 is dark. */
  rows: number[][];
}

export interface Edge {
  path: string;
  share: number;
}

export interface Explanation {
  /** For each class, the most telling first. */
  patterns: Record<string, Pattern[]>;
  /** A sentence on how the patterns relate to the model's verdicts. */
  basis: string;
  verdict: Verdict | null;
  /** Where the clip shows its label's patterns. Empty if the patterns favour another class. */
  marks: Mark[];
}

/** Joints are referred to by their place in `joints`. */
export interface Figure {
  joints: Joint[];
  bones: number[][];
  /** With no body, the root of each hand. */
  hips: number[];
  /** With no body, the middle knuckle of each hand. */
  shoulders: number[];
  /** Times these, y is up and z is away from the camera. Null if the vendor is unknown. */
  signs: number[] | null;
  hands_only: boolean;
}

export interface Joint {
  name: string;
  /** Those of x, y and, if there is one, z. */
  columns: number[];
}

export interface LabelDownload {
  /** Beside the recording, `train` finds it by this name. */
  name: string;
  text: string;
}

/** Frames from `start` up to `end`. */
export interface LabelledFrames {
  label: string;
  start: number;
  end: number;
}

/** Where a pattern occurs in one clip, in that clip's own frames. `end` is exclusive. */
export interface Mark {
  words: string;
  weight: number;
  start: number;
  end: number;
  channels: string[];
  steps: Step[];
}

export interface Motion {
  name: string;
  channels: string[];
  rate: number;
  units: Record<string, string>;
  layout: string | null;
  /** Base64 of little-endian float32 rows: half the size of JSON's numbers, and NaN survives. */
  frames: string;
  /** Base64 of little-endian float64 seconds. */
  times: string | null;
  intervals: LabelledFrames[];
  figure: Figure | null;
  notes: string[];
}

export interface Motions {
  recordings: Motion[];
}

export interface Overview {
  /** The validation scores, in words. */
  scores: Record<string, string>;
  caveat: string | null;
  graphs: StageGraph[];
  explanation: Explanation | null;
}

/** A chain of events that speaks for a class. */
export interface Pattern {
  words: string;
  weight: number;
  /** The share of the class's training clips that show it. */
  support: number;
  /** The share of the other training clips that show it. */
  elsewhere: number;
  steps: Step[];
}

/** How a phone can get to this server. */
export interface Reach {
  /** Empty if the server listens on loopback alone, or if the page came over the network. */
  addresses: string[];
  own_certificate: boolean;
}

/** One action, laid out in pixels. Each node is a primitive, and each column a stage. */
export interface StageGraph {
  label: string;
  typical_seconds: number;
  width: number;
  height: number;
  stages: number[];
  nodes: number[][];
  edges: Edge[];
  seconds: number[];
  hazard: number[];
}

/** One event of a pattern, placed in time. */
export interface Step {
  event: string;
  /** How the step before stands to this one, such as "meets". None for the first. */
  relation: string | null;
  start: number;
  /** In a `Pattern`, shares of a typical clip's length. In a `Mark`, frames of the clip. */
  end: number;
}

export interface Verdict {
  /** None for motion of no known class, or a broken sensor's. Then `reason` says which. */
  label: string | null;
  /** The best class's score, times the probability that the motion is of a known class. */
  confidence: number;
  /** The calibrated probability of every class, given that the clip is of one of them. */
  scores: Record<string, number>;
  /** Why there is no label. */
  reason: string | null;
}
