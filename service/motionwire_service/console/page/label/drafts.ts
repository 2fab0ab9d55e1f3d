/** Unsaved labels, kept in the browser with the files of their recording. */

import type { LabelledFrames } from "../generated";
import type { Reading } from "../parts/ReadingOptions";

/** Each opening of a recording has its own `id`, so two tabs never write over each other. */
export interface Draft {
  id: string;
  title: string;
  reading: Reading;
  /** How many the recording had when the intervals were made. */
  frames: number;
  intervals: LabelledFrames[];
  changedAt: number;
}

/** The files are apart, so that an edit does not write them again. */
const STORES = ["drafts", "files"];
const THIS_TAB = "motionwire-draft";

export const newId = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** That of the draft which this tab had open before a reload. */
export const openInThisTab = (): string | null => sessionStorage.getItem(THIS_TAB);

/** It takes the place of the draft `replaced`, which it went on from. */
export async function keep(draft: Draft, files: File[], replaced?: string): Promise<void> {
  await change((drafts, kept) => {
    drafts.put(draft, draft.id);
    const held = kept.count(draft.id);
    held.onsuccess = () => held.result || kept.put(files, draft.id);
    if (replaced) for (const store of [drafts, kept]) store.delete(replaced);
  });
  sessionStorage.setItem(THIS_TAB, draft.id);
}

export function discard(id: string): Promise<void> {
  return change((...stores) => stores.forEach((store) => store.delete(id)));
}

/** The newest first. */
export async function listed(): Promise<Draft[]> {
  const drafts = await result<Draft[]>((await store("drafts")).getAll());
  return drafts.sort((a, b) => b.changedAt - a.changedAt);
}

/** As it is now: another tab may have changed it since it was listed. Nothing, if it is gone. */
export async function reopen(id: string): Promise<{ draft: Draft; files: File[] } | undefined> {
  const draft = await result<Draft | undefined>((await store("drafts")).get(id));
  const files = await result<File[] | undefined>((await store("files")).get(id));
  return draft && files && { draft, files };
}

let opening: Promise<IDBDatabase> | undefined;

async function database(): Promise<IDBDatabase> {
  if (!opening) {
    const request = indexedDB.open("motionwire-labels", 1);
    request.onupgradeneeded = () => STORES.forEach((n) => request.result.createObjectStore(n));
    opening = result(request);
  }
  return opening;
}

async function store(name: string): Promise<IDBObjectStore> {
  return (await database()).transaction(name).objectStore(name);
}

async function change(write: (drafts: IDBObjectStore, files: IDBObjectStore) => void) {
  const transaction = (await database()).transaction(STORES, "readwrite");
  write(transaction.objectStore("drafts"), transaction.objectStore("files"));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

function result<Value>(request: IDBRequest<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
