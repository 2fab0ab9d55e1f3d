// Made by motionwire export. The source is Motionwire's clients/js (MIT licence).
/** Frames in their compact form: a uint64 `seq`, then rows of an optional float64 and float32s. */
/** One frame, in the order of `channels`. Null, undefined and NaN are missing values. */
export type Row = ArrayLike<number | null | undefined>;
/** One binary message. */
export interface Piece {
    seq: number;
    end: number;
    message: ArrayBuffer;
}
/** The frames from number `seq`, in as many messages as the protocol's limits ask for. */
declare function encode(seq: number, frames: readonly Row[], times: ArrayLike<number> | undefined, channels: number): Piece[];
declare function checkTimed(times: ArrayLike<number> | undefined, timed: boolean): void;
/** Of the frames from number `seq`. */
declare function checkShape(seq: number, frames: readonly Row[], times: ArrayLike<number> | undefined, channels: number): void;
declare function valueOf(row: Row, channel: number, frame: number): number;
/** One way to open a stream, wherever its model runs. */
/** Open a session on a server, or on whichever answers of several that share a store. */
export declare function connect(addresses: Addresses, options: StreamOptions): Promise<Stream>;
/** Open a session on an exported model, which runs here. */
export declare function connect(model: Model, options?: Partial<StreamOptions>): Promise<LocalStream>;
export declare function connect(place: Addresses | Model, options: StreamOptions): Promise<Stream | LocalStream>;
/** The client's errors. Each message names its cause and can be shown to a user as it is. */
/** The root of everything that the client throws. */
export declare class ClientError extends Error {
    name: string;
}
/** Frames or options that the protocol does not allow. */
export declare class ProtocolError extends ClientError {
    name: string;
}
/** No server could be reached in time. */
export declare class ConnectionFailed extends ClientError {
    name: string;
}
/** The server refused. */
export declare class ServerError extends ClientError {
    name: string;
    readonly code: ErrorCode;
    readonly retry: boolean;
    constructor(error: ErrorMessage);
}
/** The session ended, but the store had lost frames that could no longer be sent again. */
export declare class FramesLost extends ClientError {
    readonly summary: Summary;
    name: string;
    constructor(summary: Summary);
}
/** An export's files cannot be read, are damaged, or do not belong together. */
export declare class BadModel extends ClientError {
    name: string;
}
/** What a stream tells its listeners, whether its model runs on a server or here. */
export type Status = "open" | "reconnecting" | "ended" | "failed";
export interface StreamEvents {
    update: Update;
    /** Each final segment, once and in order. */
    segment: Segment;
    classified: Classified;
    status: Status;
    /** The stream has given up. Every later call throws the same error. */
    error: Error;
}
export type { Emitter };
declare class Emitter {
    #private;
    /** Returns a function that stops listening. */
    on<Name extends keyof StreamEvents>(name: Name, listener: (value: StreamEvents[Name]) => void): () => void;
    /** Each listener runs on its own, so that one which throws cannot break the session. */
    protected emit<Name extends keyof StreamEvents>(name: Name, value: StreamEvents[Name]): void;
}
/**
 * A model's instance of the engine. Its memory holds:
 *
 *     the engine's constants | its stack | the model's tables | one session | the caller's frames
 *
 * A page may have only about a hundred memories, so a model's sessions take turns in this one.
 */
/** A session's bytes, which it keeps while another has the turn. */
export interface Tenant {
    readonly bytes: number;
    kept?: Uint8Array;
}
export type { Engine };
declare class Engine {
    #private;
    readonly header: Header;
    /** These three are places in the memory. */
    readonly tables: number;
    readonly session: number;
    readonly input: number;
    /** See `motionwire/export/driver.py`. */
    readonly call: (...numbers: number[]) => number;
    view: DataView;
    constructor({ header, tables, engine, engineBytes }: Contents);
    giveTurnTo(tenant: Tenant): void;
    /** Grow the memory, if it ends before this place. */
    reach(end: number): void;
}
/** An export's `index.mjs`: the whole client, and `load` for the model that lies beside it. */
/** Load this folder's model. */
export declare function load(): Promise<Model>;
/** Find the columns that the built-in counter looks at, by the patterns of `export/families.py`. */
/** The number of the source that is like these channels, and their columns in its order. */
declare function alike(families: Family[], channels: readonly string[]): {
    number: number;
    columns: number[];
} | undefined;
/** Read an export's files, and refuse those that are damaged or do not belong together. */
/** A record's numbers: each one's name, its place, and whether it is whole. */
export type Fields = [name: string, place: number, whole: boolean][];
/** Frames that the export was prepared for. The library has matched their channels. */
export interface Source {
    channels: string[];
    layout: string | null;
    units: Record<string, string>;
    /** If it may declare units: each weight, its model channel, and the names for its unit. */
    terms: {
        place: number;
        channel: number;
        keys: string[];
    }[] | null;
    notices: string[];
    parts: string[][];
    layout_place: number;
    session_bytes: number;
    places: Record<string, number>;
}
/** See `motionwire/export/families.py`. */
export interface Family {
    signs: string[];
    axes: string;
    groups: string[][][];
    repeats: boolean;
    needs_layout: boolean;
    /** Numbers among the header's `forms`. */
    forms: Record<string, number>;
}
export interface Words {
    refusals: Record<number, string>;
    causes: Record<number, string>;
    likely: [smaller: string, larger: string][];
    fault: string;
    outcomes: string[];
    comma: string;
    more: string;
    most_listed: number;
    most_unconverted: number;
    low_rate: string;
}
/** What `motionwire/export/web.py` writes. */
export interface Header {
    engine: number;
    version: string;
    actions: string[];
    channels: string[];
    rate: number;
    min_confidence: number;
    default_channels: string[];
    default_layout: string | null;
    default_units: Record<string, string>;
    sources: Source[];
    forms: Source[];
    families: Family[];
    separators: string;
    unit_separators: string;
    minuses: string;
    spellings: Record<string, string>;
    /** By the model's channel. */
    units: {
        factors: Record<string, number>;
        notice: string;
    }[];
    commands: Record<"BEGIN" | "CHECK" | "PUSH" | "END", number>;
    records: Record<string, Fields>;
    words: Words;
}
export interface Contents {
    header: Header;
    tables: Uint8Array;
    engine: WebAssembly.Module;
    engineBytes: number;
}
declare function unpack(model: Uint8Array, engine: Uint8Array): Promise<Contents>;
/** One session's calls to its engine, and the results of the last. */
export type { Machine };
declare class Machine {
    #private;
    constructor(engine: Engine, source: Source);
    /** Where to write the times and the frames of the next calls. */
    room(frameCount: number, timeCount: number): {
        frames: Float32Array;
        times: Float64Array;
    };
    /** Give a command so many of the frames and times that were written, from number `first`. */
    call(command: keyof Header["commands"], first: number, frames: number, times: number): number;
    /** A record of one of the session's arrays. */
    record<Name extends string>(array: string, number?: number): Record<Name, number>;
    posterior(action: number): number;
    count(action: number): number;
    setWeight(place: number, weight: number): void;
}
/** A model that `motionwire export` wrote. It runs here, with no server. */
/** An export's two files, where an app fetches or bundles them itself. */
export interface ModelFiles {
    model: Uint8Array | ArrayBuffer;
    engine: Uint8Array | ArrayBuffer;
}
export interface LoadOptions {
    /** An API key, for a server's `/v1/models/NAME/export`. */
    token?: string;
}
export type { Model };
declare class Model {
    #private;
    readonly version: string;
    /** The labels that it can give. */
    readonly actions: readonly string[];
    /** Those of training. The built-in counter has none. */
    readonly channels: readonly string[];
    /** Frames a second in training. */
    readonly rate: number;
    /** Made by `loadModel`. */
    constructor(contents: Contents);
    /** Begin a stream. */
    session(options?: SessionOptions): Session;
}
/** Load an export from the address of its folder, or from its files' bytes. */
export declare function loadModel(from: string | URL | ModelFiles, options?: LoadOptions): Promise<Model>;
declare function loadFiles(model: URL, engine: URL, options: LoadOptions): Promise<Model>;
/** One stream through an exported model. The engine decides, and this copies numbers and words. */
/** As in the protocol's `start`. By default the frames are as in training. */
export type SessionOptions = Partial<Pick<Start, "channels" | "rate" | "units" | "layout" | "min_confidence">>;
export type { Session };
declare class Session {
    #private;
    /** The number of frames so far. */
    next: number;
    /** Final segments so far, by action. */
    counts: Record<string, number>;
    /** Made by `Model.session`. */
    constructor(engine: Engine, options: SessionOptions);
    /** Take frames, a row each, with `times` in seconds if the source has a clock. */
    push(frames: readonly Row[], times?: ArrayLike<number>): Update;
    /** Settle what is open, and give the last segments. The session takes no more frames. */
    end(): Segment[];
    /** Those that no update has carried, as after `end`. */
    takeNotices(): string[];
}
/** Find a session's frames among the sources that its export was prepared for. */
export interface Described {
    channels: readonly string[];
    layout: string | null;
    units: Record<string, string>;
}
export interface Found {
    source: Source;
    /** For each of the source's channels, the caller's column. */
    columns: number[];
    /** By their places among the source's weights, where the caller declared a unit. */
    factors: Map<number, number>;
    notices: string[];
    /** The channels that a notice names. */
    parts: string[][];
}
/** The source that was named for the export keeps its layout and units, unless others are given. */
declare function described(header: Header, channels: readonly string[], { layout, units }: {
    layout?: string | null;
    units?: Described["units"] | null;
}): Described;
declare function find(header: Header, given: Described): Found;
/** An exported model's session behind the calls and events of a server's, so an app can use either. */
export type { LocalStream };
declare class LocalStream extends Emitter {
    #private;
    status: Status;
    summary?: Summary;
    /** No server knows it. */
    readonly session = "";
    readonly reconnects = 0;
    readonly verdicts: readonly Classified[];
    /** Made by `connect`. */
    constructor(model: Model, options: Partial<StreamOptions>);
    /** Every final segment so far. */
    get segments(): readonly Segment[];
    /** Recognise frames, a row each. Their events come once the caller has returned. */
    send(frames: readonly Row[], times?: ArrayLike<number>): void;
    /** It never waits, since nothing queues. */
    room(): Promise<void>;
    push(frames: readonly Row[], times?: ArrayLike<number>): Promise<Update>;
    /** Settle what is open. */
    end(): Promise<Summary>;
    close(): void;
}
/** Put the engine's codes into the library's words, which come with the model. */
export type Notice = Record<"cause" | "part" | "ratio" | "factor", number>;
/** Fill a Python format string, whose numbers have the format `g`. */
declare function filled(words: string, values: Record<string, string | number>): string;
declare function listed(words: Words, names: readonly string[], most?: number): string;
/** A notice for each cause, which names the channels of all the parts that have it. */
declare function worded(words: Words, parts: string[][], notices: Notice[], silent: number): string[];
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
export declare const LIMITS: {
    readonly MESSAGE_BYTES: 4194304;
    readonly LISTED_SETS: 500;
    readonly FRAMES_PER_MESSAGE: 20000;
    readonly RECENT_SEGMENTS: 256;
    readonly MIN_RATE: 1;
    readonly MAX_RATE: 2000;
};
declare const RESUME: {
    readonly KEEP_S: 30;
    readonly KEEP_BYTES: 16777216;
    readonly IN_FLIGHT: 64;
    readonly PATIENCE_S: 120;
    readonly FIRST_PAUSE_S: 0.05;
    readonly MAX_PAUSE_S: 2;
    readonly OPEN_TIMEOUT_S: 10;
};
declare const EXPORT: {
    readonly MAGIC: "MWEX";
    readonly FORMAT_VERSION: 1;
};
declare const MEDIAPIPE_JOINTS: readonly ["nose", "left_eye_inner", "left_eye", "left_eye_outer", "right_eye_inner", "right_eye", "right_eye_outer", "left_ear", "right_ear", "mouth_left", "mouth_right", "left_shoulder", "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist", "left_pinky", "right_pinky", "left_index", "right_index", "left_thumb", "right_thumb", "left_hip", "right_hip", "left_knee", "right_knee", "left_ankle", "right_ankle", "left_heel", "right_heel", "left_foot_index", "right_foot_index"];
declare const HAND_JOINTS: readonly ["wrist", "thumb_cmc", "thumb_mcp", "thumb_ip", "thumb_tip", "index_finger_mcp", "index_finger_pip", "index_finger_dip", "index_finger_tip", "middle_finger_mcp", "middle_finger_pip", "middle_finger_dip", "middle_finger_tip", "ring_finger_mcp", "ring_finger_pip", "ring_finger_dip", "ring_finger_tip", "pinky_mcp", "pinky_pip", "pinky_dip", "pinky_tip"];
declare const IMAGE_HEIGHT: "image height";
/** MediaPipe's poses and hands as frames. The server maps them onto the model's own skeleton. */
export interface Landmark {
    x: number;
    y: number;
    z: number;
}
/** The result of a HandLandmarker or a GestureRecognizer. */
export interface Hands {
    landmarks: readonly (readonly Landmark[])[];
    handedness: readonly (readonly {
        categoryName: string;
        score: number;
    }[])[];
}
/** Options for `connect`, when the frames come from `worldFrame`. */
export declare const WORLD_POSE: {
    channels: string[];
    layout: string;
};
/** Options for `connect`, when the frames come from `imageFrame`. */
export declare const IMAGE_POSE: {
    channels: string[];
    layout: string;
    units: {
        "*": "image height";
    };
};
/** Options for `connect`, when the frames come from `handFrame`. */
export declare const ONE_HAND: {
    channels: string[];
    layout: string;
    units: {
        "*": "image height";
    };
};
/** Options for `connect`, when the frames come from `twoHandsFrame`. */
export declare const TWO_HANDS: {
    layout: string;
    units: {
        "*": "image height";
    };
    channels: string[];
};
/** One person of `result.worldLandmarks`. With nobody in view, every value is missing. */
export declare function worldFrame(landmarks: readonly Landmark[] | undefined): Float32Array;
/** One person of `result.landmarks`. `aspect` is the picture's width over its height. */
export declare function imageFrame(landmarks: readonly Landmark[] | undefined, aspect: number): Float32Array;
/** One hand of `result.landmarks`, left or right. Out of view, every value is missing. */
export declare function handFrame(landmarks: readonly Landmark[] | undefined, aspect: number): Float32Array;
/** The person's own left hand and then their right, from a picture that is not mirrored. */
export declare function twoHandsFrame({ landmarks, handedness }: Hands, aspect: number): Float32Array;
/**
 * What a client must remember to resume a session. No I/O: messages go in, and messages come out.
 *
 * Frames are kept until they are acknowledged and for a while after, since a store that fails over
 * can lose its last writes. This follows the Python client's `resume.py` rule for rule.
 */
export type { Ledger };
declare class Ledger {
    #private;
    readonly segments: Segment[];
    readonly verdicts: Classified[];
    /** Frames that the caller has given. */
    sent: number;
    /** Frames that the server has stored. */
    acked: number;
    ending: boolean;
    constructor(start: Start);
    get full(): boolean;
    /** Whether every frame that the caller gave has its update. */
    get answered(): boolean;
    add(frames: readonly Row[], times?: ArrayLike<number>): void;
    /** The first message of a connection. */
    start(token?: string): string;
    /** Line up all that the server lacks, to be sent again. */
    onReady(ready: Ready): void;
    /** The next message to send, if one may be sent now. */
    outgoing(): ArrayBuffer | string | undefined;
    /** The update as the caller should see it, or nothing if it would only repeat the past. */
    onUpdate(update: Update): Update | undefined;
    onSummary(summary: Summary): Summary;
    /** Whether to connect again. */
    onError(error: ErrorMessage): boolean;
}
/** Where to connect, with what token, and for how long to keep trying. */
export interface ServerOptions {
    /** An API key or a token, or a function that gives a fresh one for each connection. */
    token?: string | (() => string | Promise<string>);
    /** Seconds for which to go on reconnecting. */
    patience?: number;
}
/** One server's address, or those of several that share a store. */
export type Addresses = string | URL | readonly (string | URL)[];
/** Whether a failure is worth another attempt. */
declare function isPassing(cause: unknown): cause is Error;
export type { Servers };
declare class Servers {
    #private;
    constructor(addresses: Addresses, options: ServerOptions);
    /** The address to try now, with no slash at its end. */
    get current(): string;
    token(): Promise<string | undefined>;
    /** A server answered, if only to refuse. */
    reached(): void;
    /** The connection works, so the next failure starts the wait afresh. */
    recovered(): void;
    /** Wait before the next attempt, or throw if patience has run out. */
    backOff(cause: Error, stranded?: string): Promise<void>;
}
/** A live session. It reconnects and resumes by itself, so a stream outlives its server. */
type Resuming = "seen_end" | "seen_verdicts" | "skip_to" | "recent" | "signatures" | "ticket";
type Managed = "type" | "client" | "token" | Resuming;
export type StreamOptions = Omit<Start, Managed> & ServerOptions;
export declare class Stream extends Emitter {
    #private;
    /** The server's latest greeting. */
    ready: Ready;
    status: Status;
    summary?: Summary;
    reconnects: number;
    private constructor();
    static open(addresses: Addresses, options: StreamOptions): Promise<Stream>;
    get session(): string;
    /** Every final segment so far. */
    get segments(): readonly Segment[];
    get verdicts(): readonly Classified[];
    /** Queue frames, a row each. It never waits, not even while the server is away. */
    send(frames: readonly Row[], times?: ArrayLike<number>): void;
    /** Waits while 16 MiB are unanswered. For a source that can outrun the server, such as a file. */
    room(): Promise<void>;
    /** Send frames and wait for their update, with the segments that came meanwhile. */
    push(frames: readonly Row[], times?: ArrayLike<number>): Promise<Update>;
    /** Settle what is open. Throws `FramesLost` if some frames could not be recognised. */
    end(): Promise<Summary>;
    /** Disconnect without ending the session, which another client can then resume. */
    close(): void;
}
/** Follow a session that something else streams. Unlike an EventSource, this can send a key. */
export interface WatchOptions extends ServerOptions {
    /** Also get the frames. */
    frames?: boolean;
    /** Stops the watching, with no error. */
    signal?: AbortSignal;
}
export type WatchEvent = {
    [Name in keyof WatchEvents]: {
        type: Name;
        data: WatchEvents[Name];
    };
}[keyof WatchEvents]
/** The connection was lost. A `session` event follows when it is back. */
 | {
    type: "reconnecting";
    data: Error;
};
/** The session's events until it ends. After a break they go on from where they stopped. */
export declare function watch(addresses: Addresses, session: string, options?: WatchOptions): AsyncGenerator<WatchEvent>;
