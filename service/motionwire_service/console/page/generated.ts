// Generated from the Python definitions by `python -m tests.typescript`. Do not edit.

/** What a source's frames are. */
export interface About {
  /** New each time that it connects. */
  id: string;
  channels: string[];
  rate: number;
  units: Record<string, string>;
  layout: string | null;
  figure: Figure | null;
}

export interface Added {
  ids: string[];
  problems: string[];
}

export interface Advice {
  text: string;
  /** What to record. Empty where it is not for the present person to do. */
  takes: Record<string, number>;
}

export interface Code {
  /** The squares of a QR code, with its margin: 1 is dark. */
  rows: number[][];
}

/** What a source gives, or a model takes. */
export interface Columns {
  channels: string[];
  units: Record<string, string>;
  layout: string | null;
}

/** Segments, where an empty name is other motion in `truth`, and none found in `found`. */
export interface Confusion {
  truth: string;
  found: string;
  count: number;
  recordings: string[];
  /** The middle of the first in each recording, on its own clock. */
  times: Record<string, number>;
}

export interface Deleted {
  id: string;
  title: string;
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

export interface Fits {
  /** For each model, from 0 for the best, with equals alike. Null if it cannot take the source. */
  ranks: (number | null)[];
}

/** The state of the source, and its latest frames. */
export interface Heard {
  kind: "phone" | "device" | "simulator" | null;
  title: string;
  state: "none" | "waiting" | "live" | "ended" | "failed";
  problem: string | null;
  /** For a phone to open, one for each address of this machine. */
  links: string[];
  about: About | null;
  prompt: Prompt | null;
  /** The number of the frame after these. */
  next: number;
  frames: ((number | null)[])[];
  times: number[];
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

/** The latest training or adapting. */
export interface Learning {
  task: "train" | "adapt";
  model: string;
  state: "running" | "done" | "cancelled" | "failed" | "interrupted";
  step: string;
  done: number;
  problem: string | null;
}

/** One recording of the project. */
export interface Listed {
  /** Its path in the folder. */
  id: string;
  /** It changes with its files. */
  version: string;
  person: string | null;
  simulated: boolean;
  seconds: number;
  frames: number;
  intervals: LabelledFrames[];
  /** How much it moves from its start to its end, from 0 to 100. */
  outline: number[];
  /** Whether it is kept out of training until its labels are saved. */
  waiting: boolean;
  /** False where its files hold other recordings too, or a manifest lists it. */
  can_delete: boolean;
  can_label: boolean;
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
  subject: string | null;
  channels: string[];
  rate: number;
  units: Record<string, string>;
  layout: string | null;
  /** Base64 of little-endian float32 rows: half the size of JSON's numbers, and NaN survives. */
  frames: string;
  /** Base64 of little-endian float64 seconds. */
  times: string | null;
  /** The same as a label file has them, where that differs: they never stand still or go back. */
  starts: string | null;
  intervals: LabelledFrames[];
  figure: Figure | null;
  notes: string[];
}

export interface Motions {
  recordings: Motion[];
  /** Why each of a zip's other files could not be read. */
  problems: string[];
}

export interface Named {
  name: string;
  /** The time for a take. */
  seconds: number;
}

export interface Overview {
  /** The validation scores, in words. */
  scores: Record<string, string>;
  caveat: string | null;
  graphs: StageGraph[];
  /** How a model that counts does so. */
  counting: string | null;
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

export interface Prompt {
  /** The present take's, or in a rest the next one's. Null after the last. */
  action: string | null;
  acting: boolean;
  paused: boolean;
  remaining: number;
  length: number;
  begun: number;
  total: number;
}

/** How a phone or a program can get to this server. */
export interface Reach {
  /** Empty if the server listens on loopback alone, or if the page came over the network. */
  addresses: string[];
  /** That of the server's own certificate, if it has one, as PEM. */
  authority: string | null;
}

export interface RecordingWish {
  person: string;
  takes: Record<string, number>;
  /** The recording that these takes redo. */
  replacing?: string | null;
}

export interface Recordings {
  recordings: Listed[];
  unreadable: Unreadable[];
}

/** How a way of training did on recordings that it had not seen. */
export interface Report {
  /** That of the recordings. */
  stamp: string;
  /** Null if nothing could be held out. */
  split: string | null;
  caveat: string | null;
  scores: Record<string, string>;
  confusions: Confusion[];
  advice: Advice[];
  warnings: string[];
}

export interface SourceWish {
  kind: "phone" | "device" | "simulator";
  /** A device's, as `motionwire record` takes it, or the simulator's sensor: imu or skeleton. */
  name?: string;
  /** Of the simulator, a video or a recording. */
  speed?: number;
  zone?: string | null;
  baud?: number | null;
  hands?: number | null;
  /** Reading options, as they were typed. */
  reading?: Record<string, string>;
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

export interface Status {
  folder: string;
  actions: Named[];
  /** Whoever recorded last. */
  person: string;
  /** It changes with the recordings that training reads. */
  stamp: string;
  /** The same, of those that wait for their labels. */
  waiting: string;
  /** The version of each that is being served. */
  models: Record<string, string>;
  /** Those of them that were adapted from another than the trained one. */
  outdated: string[];
  /** Why each other model cannot be served. */
  damaged: string[];
  learning: Learning | null;
  report: Report | null;
  trash: Deleted[];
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

/** What would be a recording of the project, if it could be read. */
export interface Unreadable {
  id: string;
  cause: string;
  can_delete: boolean;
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

export const STUDIO = {
  "OTHER_MOTION": "",
  "OTHER_SECONDS": 10.0,
  "GOOD_TAKES": 5,
  "GOOD_OTHER_TAKES": 3,
  "TAKE_SECONDS": 3.0,
  "SHORTEST_TAKE_S": 0.5,
  "LONGEST_TAKE_S": 120.0,
  "REST_S": 3.0,
  "MODEL": "model"
} as const;

export const SIMULATED_ACTIONS = [
  "punch",
  "squat",
  "raise",
  "walk",
  "wave"
] as const;

export const READING_FIELDS = [
  {
    "name": "rate",
    "placeholder": "HZ",
    "help": "Frames a second, for files with no times."
  },
  {
    "name": "time_unit",
    "placeholder": "UNIT",
    "help": "The unit of the time column: s, ms, us, ns or 100ns."
  },
  {
    "name": "columns",
    "placeholder": "NAMES",
    "help": "Name the columns: time,acc_x,... Or rename some: aX=acc_x."
  },
  {
    "name": "time_column",
    "placeholder": "NAME",
    "help": "The column that holds the times."
  },
  {
    "name": "label_column",
    "placeholder": "NAME",
    "help": "The column that holds the labels."
  },
  {
    "name": "skip_rows",
    "placeholder": "N",
    "help": "Lines to skip at the top of each table."
  },
  {
    "name": "split",
    "placeholder": "WHERE",
    "help": "Where takes end: blank, gap, N rows, a column, a marker's text, or none."
  },
  {
    "name": "array",
    "placeholder": "NAME",
    "help": "The array of an .npz that holds the frames."
  },
  {
    "name": "include",
    "placeholder": "PATTERNS",
    "help": "Read only these paths: 'train,*_acc.csv'."
  },
  {
    "name": "exclude",
    "placeholder": "PATTERNS",
    "help": "Leave out these paths: 'old,info.csv'."
  },
  {
    "name": "subjects",
    "placeholder": "PATTERNS",
    "help": "Keep only these people: 'ann,p0*'."
  },
  {
    "name": "channels",
    "placeholder": "NAMES",
    "help": "Keep only these channels or stems: acc,gyro_z."
  },
  {
    "name": "units",
    "placeholder": "UNITS",
    "help": "Units that the files do not state: acc=g,gyro=deg/s."
  },
  {
    "name": "layout",
    "placeholder": "NAME",
    "help": "The vendor's skeleton, such as kinect_v2, coco_17 or leap."
  },
  {
    "name": "aspect",
    "placeholder": "W:H",
    "help": "The shape of the picture, for image landmarks: 16:9."
  },
  {
    "name": "mirrored",
    "placeholder": null,
    "help": "The skeleton was tracked in a mirrored picture."
  },
  {
    "name": "pattern",
    "placeholder": "PATTERN",
    "help": "What the paths say: '{subject}/{label}_{count}.csv'."
  },
  {
    "name": "tier",
    "placeholder": "NAME",
    "help": "The ELAN tier, or the annotator, whose labels to take."
  },
  {
    "name": "merge",
    "placeholder": null,
    "help": "The files of each folder are the sensors of one recording."
  }
] as const;

export const TIMING = {
  "DROPOUT_SECONDS": 0.5,
  "GAP_FRAMES": 5,
  "STEP_BACK_SECONDS": 1.0,
  "LONGEST_FRAME": 1.4,
  "EPOCH_TIMES": 1000000000.0
} as const;

export const HUES = [
  "#56b4e9",
  "#e69f00",
  "#2fb58f",
  "#cc79a7",
  "#f0e442",
  "#9a8fd8",
  "#e37b33",
  "#bbcc33",
  "#99ddff",
  "#ffaabb",
  "#3d8fc6",
  "#ddcc77",
  "#cc6677",
  "#99cfc6",
  "#aaaa00",
  "#aaaaaa"
] as const;

export const FORMULA = [
  "=",
  "+",
  "-",
  "@",
  "\t",
  "\r"
] as const;
