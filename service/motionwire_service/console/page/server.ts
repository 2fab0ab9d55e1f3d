/** The page's calls to its own server, and the key that they carry. */

import { ConnectionFailed, ServerError } from "motionwire-client";

/** Relative to the page, so that a proxy may serve it under a path. */
export const BASE = new URL(".", location.href).href.replace(/\/$/, "");

const KEY = "motionwire-key";

/** Kept for this tab alone, and gone when it closes. */
export const key = {
  get: (): string => sessionStorage.getItem(KEY) ?? "",
  set: (secret: string): void => sessionStorage.setItem(KEY, secret),
  /** Fails unless the server takes it. */
  check: (secret: string): Promise<unknown> => call("/v1/models", { secret }),
};

type Fields = Record<string, string | number | undefined>;

export function get<Reply>(path: string, fields: Fields = {}): Promise<Reply> {
  return call(`${path}?${new URLSearchParams(given(fields))}`, {});
}

export function post<Reply>(path: string, body: object): Promise<Reply> {
  const headers = { "Content-Type": "application/json" };
  return call(path, { method: "POST", body: JSON.stringify(body), headers });
}

export function upload<Reply>(path: string, files: File[], fields: Fields = {}): Promise<Reply> {
  const body = new FormData();
  for (const [name, value] of given(fields)) body.append(name, value);
  for (const file of files) body.append("files", file);
  return call(path, { method: "POST", body });
}

export async function getFile(path: string): Promise<Blob> {
  return (await answer(path, {})).blob();
}

export const modelPath = (name: string, verb: string): string =>
  `/v1/models/${encodeURIComponent(name)}/${verb}`;

/** What to tell the user of a failure. */
export const explain = (failure: unknown): string =>
  failure instanceof Error ? failure.message : String(failure);

export const isRefusal = (failure: unknown, code: ServerError["code"]): boolean =>
  failure instanceof ServerError && failure.code === code;

function given(fields: Fields): [string, string][] {
  return Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, String(value)] as [string, string]],
  );
}

type Call = RequestInit & { secret?: string };

async function call<Reply>(path: string, request: Call): Promise<Reply> {
  const response = await answer(path, request);
  return response.json().catch(() => Promise.reject(unreadable(response)));
}

async function answer(path: string, { secret = key.get(), ...request }: Call): Promise<Response> {
  const headers = { ...request.headers, ...(secret && { Authorization: `Bearer ${secret}` }) };
  const response = await fetch(BASE + path, { ...request, headers }).catch(() => {
    const file =
      request.body instanceof FormData ? ", or the file changed after it was chosen" : "";
    throw new ConnectionFailed(`The server cannot be reached${file}.`);
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  throw body?.type === "error" ? new ServerError(body) : unreadable(response);
}

const unreadable = ({ status }: Response) =>
  new ConnectionFailed(`The server's answer (HTTP ${status}) cannot be read.`);
