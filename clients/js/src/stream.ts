/** A live session. It reconnects and resumes by itself, so a stream outlives its server. */

import type { Row } from "./binary.js";
import { ClientError, ConnectionFailed, FramesLost, ServerError } from "./errors.js";
import { Emitter, type Status } from "./events.js";
import { RESUME } from "./generated.js";
import type {
  Classified,
  Ready,
  Segment,
  ServerMessage,
  Start,
  Summary,
  Update,
} from "./generated.js";
import { Ledger } from "./resume.js";
import { type Addresses, isPassing, type ServerOptions, Servers } from "./servers.js";

type Resuming = "seen_end" | "seen_verdicts" | "skip_to" | "recent" | "signatures" | "ticket";
type Managed = "type" | "client" | "token" | Resuming;
export type StreamOptions = Omit<Start, Managed> & ServerOptions;

export class Stream extends Emitter {
  /** The server's latest greeting. */
  ready!: Ready;
  status: Status = "reconnecting";
  summary?: Summary;
  reconnects = 0;
  readonly #ledger: Ledger;
  readonly #servers: Servers;
  #waiting: (() => void)[] = [];
  #failure?: Error;
  /** Set while a connection has had its greeting. */
  #socket?: WebSocket;
  #hangUp?: (cause: Error) => void;

  private constructor(addresses: Addresses, { token, patience, ...start }: StreamOptions) {
    super();
    this.#servers = new Servers(addresses, { token, patience });
    this.#ledger = new Ledger({ ...start, type: "start" });
  }

  static async open(addresses: Addresses, options: StreamOptions): Promise<Stream> {
    if (typeof WebSocket === "undefined") {
      throw new ClientError("this needs Node 22, or Node 20 with --experimental-websocket");
    }
    const stream = new Stream(addresses, options);
    stream.#stayConnected().catch((failure) => stream.#fail(failure));
    await stream.#until(() => stream.ready !== undefined);
    return stream;
  }

  get session(): string {
    return this.ready.session;
  }

  /** Every final segment so far. */
  get segments(): readonly Segment[] {
    return this.#ledger.segments;
  }

  get verdicts(): readonly Classified[] {
    return this.#ledger.verdicts;
  }

  /** Queue frames, a row each. It never waits, not even while the server is away. */
  send(frames: readonly Row[], times?: ArrayLike<number>): void {
    if (this.#failure) throw this.#failure;
    this.#ledger.add(frames, times);
    this.#flush();
  }

  /** Waits while 16 MiB are unanswered. For a source that can outrun the server, such as a file. */
  room(): Promise<void> {
    return this.#until(() => !this.#ledger.full);
  }

  /** Send frames and wait for their update, with the segments that came meanwhile. */
  async push(frames: readonly Row[], times?: ArrayLike<number>): Promise<Update> {
    this.send(frames, times);
    const end = this.#ledger.sent;
    const updates: Update[] = [];
    const done = () => (updates.at(-1)?.ack ?? -1) >= end;
    const stop = this.on("update", (update) => {
      if (!done()) updates.push(update);
      // A message just before the update may have woken the wait before this listener ran.
      this.#wake();
    });
    await this.#until(done).finally(stop);
    return {
      ...updates.at(-1)!,
      segments: updates.flatMap((update) => update.segments),
      notices: updates.flatMap((update) => update.notices),
    };
  }

  /** Settle what is open. Throws `FramesLost` if some frames could not be recognised. */
  async end(): Promise<Summary> {
    this.#ledger.ending = true;
    this.#flush();
    await this.#until(() => this.summary !== undefined);
    if (this.summary!.lost.length) throw new FramesLost(this.summary!);
    return this.summary!;
  }

  /** Disconnect without ending the session, which another client can then resume. */
  close(): void {
    if (this.summary || this.#failure) return;
    this.#failure = new ClientError("the stream is closed");
    this.#hangUp?.(this.#failure);
    this.#setStatus("ended");
  }

  /** Whether a server has yet to answer something. */
  get #owed(): boolean {
    return !this.#ledger.answered || this.#ledger.ending;
  }

  async #stayConnected(): Promise<void> {
    while (!this.summary && !this.#failure) {
      try {
        await this.#converse(await this.#servers.token());
      } catch (cause) {
        if (this.#failure) return;
        const { acked, sent } = this.#ledger;
        const stranded = acked < sent ? `. Frames ${acked} to ${sent} were not acknowledged` : "";
        if (!isPassing(cause)) throw cause;
        this.#setStatus("reconnecting");
        await this.#servers.backOff(cause, stranded);
      }
    }
  }

  /** One connection. It resolves at the summary, and otherwise rejects with why it ended. */
  #converse(token?: string): Promise<void> {
    if (this.#failure) throw this.#failure;
    const socket = new WebSocket(`${this.#servers.current.replace(/^http/, "ws")}/v1/stream`);
    let silent = 0;
    let buffered = 0;
    // Browsers cannot ping, so a half-open connection shows only as replies that do not come.
    const watchdog = setInterval(() => {
      const owed = !this.#socket || this.#owed;
      silent = owed && socket.bufferedAmount >= buffered ? silent + 1 : 0;
      buffered = socket.bufferedAmount;
      if (silent > RESUME.OPEN_TIMEOUT_S) this.#hangUp?.(new ConnectionFailed("no answer came"));
    }, 1000);
    return new Promise<void>((resolve, reject) => {
      const finish = (cause?: unknown) => {
        clearInterval(watchdog);
        socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
        socket.close();
        this.#socket = this.#hangUp = undefined;
        if (cause) reject(cause);
        else resolve();
      };
      this.#hangUp = finish;
      socket.onopen = () => {
        // Its greeting can take a minute, while it compiles a model for the first time.
        this.#servers.reached();
        socket.send(this.#ledger.start(token));
      };
      socket.onclose = socket.onerror = () => finish(new ConnectionFailed("the connection failed"));
      socket.onmessage = ({ data }) => {
        silent = 0;
        try {
          this.#receive(socket, JSON.parse(data));
          if (this.summary) finish();
        } catch (cause) {
          finish(cause);
        }
      };
    });
  }

  #receive(socket: WebSocket, message: ServerMessage): void {
    if (message.type === "error") {
      throw new ServerError({ ...message, retry: this.#ledger.onError(message) });
    }
    if (message.type === "ready") {
      this.#ledger.onReady(message);
      if (this.ready) this.reconnects++;
      this.ready = message;
      this.#socket = socket;
      this.#setStatus("open");
    } else if (message.type === "classified") {
      this.#ledger.verdicts.push(message);
      this.emit("classified", message);
    } else if (message.type === "update") {
      const update = this.#ledger.onUpdate(message);
      update?.segments.forEach((segment) => this.emit("segment", segment));
      if (update) this.emit("update", update);
    } else if (message.type === "summary") {
      this.summary = this.#ledger.onSummary(message);
      this.summary.segments.forEach((segment) => this.emit("segment", segment));
      this.#setStatus("ended");
    }
    // A greeting alone proves little: a full store greets, and then refuses the first write.
    if (message.type !== "ready" || !this.#owed) this.#servers.recovered();
    this.#flush();
    this.#wake();
  }

  #flush(): void {
    while (this.#socket?.readyState === WebSocket.OPEN) {
      const message = this.#ledger.outgoing();
      if (message === undefined) return;
      this.#socket.send(message);
    }
  }

  #setStatus(status: Status): void {
    if (status !== this.status) this.emit("status", (this.status = status));
    this.#wake();
  }

  #fail(failure: Error): void {
    if (this.#failure) return;
    this.#failure = failure;
    this.emit("error", failure);
    this.#setStatus("failed");
  }

  #wake(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }

  async #until(condition: () => boolean): Promise<void> {
    while (!condition()) {
      if (this.#failure) throw this.#failure;
      await new Promise<void>((wake) => this.#waiting.push(wake));
    }
  }
}
