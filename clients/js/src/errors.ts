/** The client's errors. Each message names its cause and can be shown to a user as it is. */

import type { ErrorCode, ErrorMessage, Summary } from "./generated.js";

/** The root of everything that the client throws. */
export class ClientError extends Error {
  override name = "ClientError";
}

/** Frames or options that the protocol does not allow. */
export class ProtocolError extends ClientError {
  override name = "ProtocolError";
}

/** No server could be reached in time. */
export class ConnectionFailed extends ClientError {
  override name = "ConnectionFailed";
}

/** The server refused. */
export class ServerError extends ClientError {
  override name = "ServerError";
  readonly code: ErrorCode;
  readonly retry: boolean;

  constructor(error: ErrorMessage) {
    super(error.message);
    this.code = error.code;
    this.retry = error.retry;
  }
}

/** The session ended, but the store had lost frames that could no longer be sent again. */
export class FramesLost extends ClientError {
  override name = "FramesLost";

  constructor(readonly summary: Summary) {
    const spans = summary.lost.map((span) => `${span.start} to ${span.end}`).join(", ");
    super(`the server's store lost frames ${spans}, so they were not recognised`);
  }
}

/** An export's files cannot be read, are damaged, or do not belong together. */
export class BadModel extends ClientError {
  override name = "BadModel";
}
