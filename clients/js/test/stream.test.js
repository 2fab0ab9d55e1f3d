import assert from "node:assert/strict";
import { test } from "node:test";
import {
  batches,
  client,
  expected,
  frames,
  key,
  once,
  options,
  relay,
  spans,
  url,
} from "./setup.js";

const { connect, ConnectionFailed, ProtocolError } = client;

test("pushes give the library's segments, and the update of their own last frame", async () => {
  const stream = await connect(url, options);
  const found = [];
  let sent = 0;
  for (const batch of batches(37)) {
    const update = await stream.push(batch);
    assert.equal(update.ack, (sent += batch.length));
    found.push(...update.segments);
  }
  found.push(...(await stream.end()).segments);
  assert.deepEqual(spans(found), expected);
  assert.equal(stream.status, "ended");
});

test("each segment and verdict comes once, however often the line drops", async (t) => {
  let updates = 0;
  const line = await relay(t, (text) =>
    text.includes('"update"') && ++updates % 9 === 0 ? "cut" : 0,
  );
  let tokens = 0;
  const token = async () => (tokens++, key);
  const stream = await connect(line.url, { ...options, classify: "clips", token });
  const [segments, verdicts] = [[], []];
  stream.on("segment", (segment) => segments.push(segment));
  stream.on("classified", (verdict) => verdicts.push(verdict.segment));
  for (const batch of batches(25)) await stream.push(batch);
  await stream.end();
  assert.deepEqual(spans(segments), expected);
  assert.deepEqual(verdicts, [...expected.keys()]);
  assert.ok(stream.reconnects >= 5 && tokens > stream.reconnects);
});

test("a lost summary is asked for again", async (t) => {
  const stream = await connect((await relay(t, once('"summary"', "cut"))).url, options);
  await stream.push(frames);
  assert.equal((await stream.end()).frames, frames.length);
  assert.deepEqual(spans(stream.segments), expected);
  assert.equal(stream.reconnects, 1);
});

test("a half-open line is noticed and replaced", async (t) => {
  const every = setInterval; // the client counts seconds of silence, and these are shorter
  t.mock.method(globalThis, "setInterval", (tick, ms) => every(tick, ms / 10));
  const stream = await connect((await relay(t, once('"update"', "mute"))).url, options);
  for (const batch of batches(100)) stream.send(batch);
  await stream.end();
  assert.deepEqual(spans(stream.segments), expected);
  assert.ok(stream.reconnects >= 1);
});

test("a server that is slow with its first greeting is waited for", async (t) => {
  const every = setInterval;
  t.mock.method(globalThis, "setInterval", (tick, ms) => every(tick, ms / 10));
  const stream = await connect((await relay(t, once('"ready"', "mute"))).url, options);
  assert.equal((await stream.end()).frames, 0);
});

test("the stream moves on to the next server when one goes away", async (t) => {
  const first = await relay(t);
  const stream = await connect([first.url, url], options);
  await stream.push(frames.slice(0, 600));
  first.close();
  for (const batch of batches(5, 600)) stream.send(batch);
  await stream.end();
  assert.deepEqual(spans(stream.segments), expected);
});

test("a server that stays away ends in an error that names the frames", async (t) => {
  const line = await relay(t);
  const stream = await connect(line.url, { ...options, patience: 0.2 });
  const heard = new Promise((resolve) => stream.on("error", resolve));
  await stream.push(frames.slice(0, 10));
  line.close();
  await assert.rejects(stream.push(frames.slice(10, 30)), /Frames 10 to 30 were not acknowledged/);
  assert.ok((await heard) instanceof ConnectionFailed);
  assert.throws(() => stream.send([frames[0]]), ConnectionFailed);
});

test("another client takes up a session that was left open", async () => {
  const first = await connect(url, options);
  await first.push(frames.slice(0, 700));
  first.close();
  const second = await connect(url, { ...options, session: first.session });
  second.send(frames.slice(second.ready.next));
  await second.end();
  assert.deepEqual(spans(second.segments), expected);
});

test("a takeover is final, even after a resume that got no answer", async (t) => {
  async function takenOver(fates) {
    const line = await relay(t, (text) => /"(ready|update)"/.test(text) && fates.shift());
    const stream = await connect(line.url, options);
    await stream.push(frames.slice(0, 10));
    (await connect(url, { ...options, session: stream.session })).close();
    return stream.push(frames.slice(10, 20)).finally(() => stream.close());
  }
  await assert.rejects(takenOver([]), { code: "superseded" });
  await assert.rejects(takenOver([undefined, "cut", "cut"]), { code: "superseded" });
});

test("a push larger than a message is split, and its times are kept", async () => {
  const stream = await connect(url, { ...options, timed: true });
  const long = Array.from({ length: 25_000 }, (_, n) => frames[n % frames.length]);
  const times = long.map((_, n) => 1000 + n / options.rate);
  const { ack, segments } = await stream.push(long, times);
  await stream.end();
  assert.equal(ack, long.length);
  assert.ok(segments[0].start < frames.length && segments.at(-1).start > 20_000);
  assert.ok(Math.abs(segments[0].start_time - times[segments[0].start]) < 1 / options.rate);
});

test("bad frames are refused before they are sent, and the session goes on", async () => {
  const stream = await connect(url, options);
  assert.throws(() => stream.send([frames[0], [1, 2]]), /frame 1 has 2 values for 6 channels/);
  assert.throws(() => stream.send(frames[0]), /send one frame as \[row\]/);
  assert.throws(() => stream.send([["1", 2, 3, 4, 5, 6]]), /value 0 of frame 0 is not a number/);
  assert.throws(() => stream.send([frames[0]], [0]), /timed: true/);
  assert.equal((await stream.push([[null, undefined, NaN, 1, 2, 3]])).ack, 1);
  await stream.end();
  assert.throws(() => stream.send([frames[0]]), /has ended/);
});

test("what retrying cannot mend fails at once", async (t) => {
  await assert.rejects(connect(url, { ...options, model: "nope" }), { code: "unknown_model" });
  await assert.rejects(connect(url, { ...options, token: "wrong" }), { code: "unauthorized" });
  await assert.rejects(connect("ftp://localhost", options), ProtocolError);
  const gone = await relay(t);
  gone.close();
  await assert.rejects(connect(gone.url, options), ConnectionFailed);
});
