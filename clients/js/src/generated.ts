// Generated from the Python definitions by `python -m tests.typescript`. Do not edit.

/** The clip model's verdict on a final segment. */
export interface Classified {
  type: "classified";
  /** The segment's index. */
  segment: number;
  /** Null where `reason` says why it has no label, or `error` why there is no verdict. */
  label: string | null;
  confidence: number;
  scores: Record<string, number>;
  /** Why it has no label: the motion is unknown, or a sensor is broken. */
  reason: string | null;
  /** That of the clip model. */
  version: string | null;
  error: string | null;
}

/** A finished clip, or a whole recording. */
export interface Clip {
  channels: string[];
  rate: number;
  frames: ((number | null)[])[];
  times?: number[] | null;
  units?: Record<string, string> | null;
  layout?: string | null;
  /** What the result and any error call it. */
  name?: string | null;
}

export interface ClipBatch {
  clips: Clip[];
}

export interface ClipResult {
  name: string;
  /** Null where `reason` says why it has no label, or `error` why this clip failed. */
  label: string | null;
  confidence: number;
  scores: Record<string, number>;
  /** Why it has no label: the motion is unknown, or a sensor is broken. */
  reason: string | null;
  error: string | null;
  /** With `?explain=true`: the patterns of each class, and where it shows those of its label. */
  explanation: Record<string, unknown> | null;
  /** What the reader of an uploaded file left out or assumed. */
  notes: string[];
}

export interface ClipResults {
  model: string;
  version: string;
  /** One for each clip, in order. */
  results: ClipResult[];
}

/** Settle what is open. */
export interface End {
  type: "end";
  /** How many frames the client has sent. If the server holds another number, it is a gap. */
  next?: number | null;
}

/** A refusal. It is also the body of every HTTP error. */
export interface ErrorMessage {
  type: "error";
  code: "bad_message" | "bad_data" | "too_large" | "gap" | "ended" | "timeout" | "unauthorized" | "forbidden" | "not_found" | "unknown_model" | "wrong_kind" | "unknown_session" | "mismatch" | "model_gone" | "damaged_session" | "superseded" | "cursor_expired" | "busy" | "too_many_sessions" | "draining" | "store_unavailable" | "internal";
  message: string;
  /** If false, one message was refused and the session goes on. If true, the connection closes. */
  fatal: boolean;
  /** Whether to connect again after a pause, resuming the session if there is one. */
  retry: boolean;
  /** The frame to send next, when the session goes on. */
  next: number | null;
  /** With `model_gone`, those after `seen`. */
  segments: Segment[];
  /** With `cursor_expired`, one that goes on with what the feed still has. */
  cursor: string | null;
}

export interface Feed {
  segments: FeedSegment[];
  /** Pass as `after` next time, also after an empty page. */
  cursor: string;
}

/** A segment in the durable feed, unique by `session` and `index`. */
export interface FeedSegment {
  index: number;
  label: string;
  start: number;
  end: number;
  /** Seconds on the client's clock, or from the first frame where it sends no times. */
  start_time: number;
  end_time: number;
  confidence: number;
  /** The majority of the segment's Z path: the style in which the action was done. */
  primitive: number;
  /** From a model that counts. */
  repetition: Repetition | null;
  /** That of a repetition, up to and with it. */
  set: ExerciseSet | null;
  session: string;
  model: string;
  version: string;
  tags: Record<string, string>;
  started_at: string;
  ended_at: string;
}

export interface Frames {
  type: "frames";
  /** The number of the first frame. */
  seq: number;
  /** A row a frame, in the order of `channels`. Null is a missing value. */
  frames: ((number | null)[])[];
  /** Seconds, one for each frame. */
  times?: number[] | null;
}

export interface Health {
  status: "ok";
}

export interface Limits {
  message_bytes: number;
  frames_per_message: number;
}

export interface ModelInfo {
  name: string;
  kind: string;
  version: string;
  /** Empty for the built-in model, which takes any at any rate. */
  channels: string[];
  rate: number;
  classes: string[];
  units: Record<string, string>;
  layout: string | null;
  settings: Record<string, unknown>;
  /** `split`, `scores` and `shares_subjects`. */
  validation: Record<string, unknown> | null;
  warnings: string[];
}

export interface Models {
  models: ModelInfo[];
  /** Why a folder's newest artifact is not being served, by name. */
  problems: Record<string, string>;
}

export interface Owner {
  name: string;
}

export interface Ready {
  type: "ready";
  session: string;
  /** Send from this frame. */
  next: number;
  /** Those after `seen`. */
  segments: Segment[];
  /** One for each of `segments`, to give back on a resume. */
  signatures: string[];
  /** To give back on a resume. */
  ticket: string | null;
  model: string;
  version: string;
  actions: string[];
  /** Final segments so far, by action. */
  counts: Record<string, number>;
  /** If so, only `end` is left to send, and it repeats the summary. */
  ended: boolean;
  /** Frames whose motion is lost: `skip_to` passed over them, or the stored state is damaged. */
  lost: Span | null;
  limits: Limits;
  /** Seconds for which the session, once it has a frame, outlives its connection. */
  expires_in: number;
}

/** How one repetition was done. */
export interface Repetition {
  /** Seconds. */
  duration: number;
  /** Seconds from its start to the farthest point. */
  out: number;
  back: number;
  /** How far it went, where the mean of its set's first three is 1. */
  range: number;
}

/** One finished action. It is sent once and never changes. */
export interface Segment {
  index: number;
  label: string;
  start: number;
  end: number;
  /** Seconds on the client's clock, or from the first frame where it sends no times. */
  start_time: number;
  end_time: number;
  confidence: number;
  /** The majority of the segment's Z path: the style in which the action was done. */
  primitive: number;
  /** From a model that counts. */
  repetition: Repetition | null;
  /** That of a repetition, up to and with it. */
  set: ExerciseSet | null;
}

export interface Segmentation {
  model: string;
  version: string;
  frames: number;
  rate: number;
  segments: Segment[];
  counts: Record<string, number>;
  /** From a model that counts. */
  sets: ExerciseSet[];
  /** With `?cycle_start=LABEL`: each cycle's duration, steps and flags, and their summary. */
  cycles: Record<string, unknown> | null;
  /** What the reader of an uploaded file left out or assumed. */
  notes: string[];
  /** What a live session would have warned of, such as a sensor that looks broken. */
  notices: string[];
}

export interface SessionDetail {
  session: string;
  model: string;
  version: string;
  channels: string[];
  rate: number;
  units: Record<string, string> | null;
  layout: string | null;
  classify: string | null;
  tags: Record<string, string>;
  created_at: string;
  /** When it last stored frames, to within some seconds. */
  updated_at: string;
  expires_at: string;
  ended: boolean;
  next: number;
  /** The live label at frame `next - 1`. */
  label: string | null;
  segment_count: number;
  counts: Record<string, number>;
  lost: Span[];
  segments: Segment[];
  verdicts: Classified[];
  /** From a model that counts. */
  sets: ExerciseSet[];
}

export interface SessionInfo {
  session: string;
  model: string;
  version: string;
  channels: string[];
  rate: number;
  units: Record<string, string> | null;
  layout: string | null;
  classify: string | null;
  tags: Record<string, string>;
  created_at: string;
  /** When it last stored frames, to within some seconds. */
  updated_at: string;
  expires_at: string;
  ended: boolean;
  next: number;
  /** The live label at frame `next - 1`. */
  label: string | null;
  segment_count: number;
  counts: Record<string, number>;
  lost: Span[];
}

export interface Sessions {
  /** The newest first. */
  sessions: SessionInfo[];
  /** Pass as `after` for the next page. Null on the last. */
  cursor: string | null;
}

/** Repetitions of one exercise, with no long rest between them. */
export interface ExerciseSet {
  index: number;
  label: string;
  count: number;
  start: number;
  end: number;
  start_time: number;
  end_time: number;
  /** Seconds since the set before ended. Null for the first. */
  rest: number | null;
  /** In its label. */
  confidence: number;
}

/** Frames from `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
}

/** Open a session, or with `session` resume one. */
export interface Start {
  type: "start";
  model: string;
  channels: string[];
  /** Frames a second. */
  rate: number;
  /** An API key or a short-lived token. */
  token?: string | null;
  /** A clip model that gives its verdict on each final segment. */
  classify?: string | null;
  /** By channel, or by a stem such as "acc". */
  units?: Record<string, string> | null;
  /** The vendor's skeleton. */
  layout?: string | null;
  /** Segments that are less sure than this are dropped. Higher is fewer false, and more missed. */
  min_confidence?: number | null;
  /** Whether each row of a binary message begins with a float64 time. */
  timed?: boolean;
  tags?: Record<string, string>;
  /** When frame 0 was captured. It dates the segments in the durable feed. */
  started_at?: string | null;
  /** Random, and the same on all of one client's connections: it is never `superseded` by them. */
  client?: string | null;
  session?: string | null;
  /** How many segments the client holds. */
  seen?: number;
  /** The end of the last of them. */
  seen_end?: number | null;
  /** The index of the first segment whose verdict the client lacks. */
  seen_verdicts?: number;
  /** The first frame that the client can still send. */
  skip_to?: number | null;
  /** The last segments that the client holds, to refill a store that lost them. */
  recent?: Segment[];
  /** The last that the client was given. Only a segment whose signature is here is taken back. */
  signatures?: string[];
  /** From the last `ready`. It opens the session again in a store that lost all of it. */
  ticket?: string | null;
}

export interface Summary {
  type: "summary";
  session: string;
  /** Those not yet sent. */
  segments: Segment[];
  frames: number;
  segment_count: number;
  counts: Record<string, number>;
  /** Every range of frames that was skipped. */
  lost: Span[];
  /** Those that the last frames raised, which no update carried. */
  notices: string[];
  /** From a model that counts. */
  sets: ExerciseSet[];
}

export interface Token {
  token: string;
  expires_at: string;
}

export interface TokenRequest {
  /** Seconds. */
  expires_in?: number;
  /** To stream, upload and watch, or only to watch. */
  scope?: "stream" | "watch";
  /** The sessions that it opens get these tags, and it reaches no session without them. */
  tags?: Record<string, string>;
  /** The personal models that it may see and use, of those that its key may. */
  models?: string[];
}

/** The state at frame `ack - 1`, judged from no later frame. */
export interface Update {
  type: "update";
  /** Frames before this one are processed and stored. */
  ack: number;
  /** Null for background and for unknown motion. */
  label: string | null;
  confidence: number;
  /** By action. What is missing from 1 is background. */
  posterior: Record<string, number>;
  primitive: number;
  stage: number;
  /** Seconds since the action began. */
  elapsed: number;
  /** From 0 to 1 through the action. */
  progress: number;
  /** The probability that an action has just begun. */
  boundary: number;
  /** Those that became final with these frames. */
  segments: Segment[];
  /** Final segments so far, by action. */
  counts: Record<string, number>;
  notices: string[];
  /** One for each segment that the server sent with this update, to give back on a resume. */
  signatures: string[];
  /** The one that is under way, from a model that counts. Null at rest. */
  set: ExerciseSet | null;
}

/** Frames that a watched session stored. */
export interface WatchedFrames {
  seq: number;
  frames: ((number | null)[])[];
  times: number[] | null;
}

export type ClientMessage = Start | Frames | End;

export type ServerMessage = Ready | Update | Classified | Summary | ErrorMessage;

export type ErrorCode = "bad_message" | "bad_data" | "too_large" | "gap" | "ended" | "timeout" | "unauthorized" | "forbidden" | "not_found" | "unknown_model" | "wrong_kind" | "unknown_session" | "mismatch" | "model_gone" | "damaged_session" | "superseded" | "cursor_expired" | "busy" | "too_many_sessions" | "draining" | "store_unavailable" | "internal";

export interface WatchEvents {
  session: SessionInfo;
  frames: WatchedFrames;
  update: Update;
  segment: Segment;
  classified: Classified;
  end: SessionInfo;
}

export const LIMITS = {
  "MESSAGE_BYTES": 4194304,
  "LISTED_SETS": 500,
  "FRAMES_PER_MESSAGE": 20000,
  "RECENT_SEGMENTS": 256,
  "MIN_RATE": 1,
  "MAX_RATE": 2000
} as const;

export const RESUME = {
  "KEEP_S": 30.0,
  "KEEP_BYTES": 16777216,
  "IN_FLIGHT": 64,
  "PATIENCE_S": 120.0,
  "FIRST_PAUSE_S": 0.05,
  "MAX_PAUSE_S": 2.0,
  "OPEN_TIMEOUT_S": 10.0
} as const;

export const EXPORT = {
  "MAGIC": "MWEX",
  "FORMAT_VERSION": 1
} as const;

export const MEDIAPIPE_JOINTS = [
  "nose",
  "left_eye_inner",
  "left_eye",
  "left_eye_outer",
  "right_eye_inner",
  "right_eye",
  "right_eye_outer",
  "left_ear",
  "right_ear",
  "mouth_left",
  "mouth_right",
  "left_shoulder",
  "right_shoulder",
  "left_elbow",
  "right_elbow",
  "left_wrist",
  "right_wrist",
  "left_pinky",
  "right_pinky",
  "left_index",
  "right_index",
  "left_thumb",
  "right_thumb",
  "left_hip",
  "right_hip",
  "left_knee",
  "right_knee",
  "left_ankle",
  "right_ankle",
  "left_heel",
  "right_heel",
  "left_foot_index",
  "right_foot_index"
] as const;

export const HAND_JOINTS = [
  "wrist",
  "thumb_cmc",
  "thumb_mcp",
  "thumb_ip",
  "thumb_tip",
  "index_finger_mcp",
  "index_finger_pip",
  "index_finger_dip",
  "index_finger_tip",
  "middle_finger_mcp",
  "middle_finger_pip",
  "middle_finger_dip",
  "middle_finger_tip",
  "ring_finger_mcp",
  "ring_finger_pip",
  "ring_finger_dip",
  "ring_finger_tip",
  "pinky_mcp",
  "pinky_pip",
  "pinky_dip",
  "pinky_tip"
] as const;

export const IMAGE_HEIGHT = "image height" as const;
