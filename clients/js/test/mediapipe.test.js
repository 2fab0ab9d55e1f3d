import assert from "node:assert/strict";
import { test } from "node:test";
import { client, key, pose, url } from "./setup.js";

const { connect, IMAGE_POSE, imageFrame, WORLD_POSE, worldFrame } = client;
const { handFrame, ONE_HAND, TWO_HANDS, twoHandsFrame } = client;

const hand = (x) => Array.from({ length: 21 }, () => ({ x, y: 0.5, z: 0.125 }));
const side = (categoryName, score) => [{ categoryName, score }];

test("world landmarks drive a model that was trained on a Kinect's skeleton", async () => {
  const stream = await connect(url, { ...WORLD_POSE, model: "skeleton", rate: 30, token: key });
  stream.send(pose.landmarks.map(worldFrame));
  await stream.end();
  assert.deepEqual(
    stream.segments.map(({ label }) => label),
    pose.actions,
  );
});

test("image landmarks are stretched to the picture's shape", async () => {
  const stream = await connect(url, { ...IMAGE_POSE, model: "skeleton", rate: 30, token: key });
  const inPicture = ({ x, y, z }) => ({ x: 0.5 + x / 5, y: 0.5 + y / 2.5, z: z / 5 });
  const rows = pose.landmarks.map((person) => imageFrame(person.map(inPicture), 2));
  const { x, y, z } = pose.landmarks[0][0];
  const wanted = [1 + x / 2.5, 0.5 + y / 2.5, z / 2.5];
  wanted.forEach((value, axis) => assert.ok(Math.abs(rows[0][axis] - value) < 1e-6));
  assert.equal((await stream.push(rows)).ack, rows.length);
  await stream.end();
});

test("a hand is stretched to the picture's shape, and is missing out of view", () => {
  assert.deepEqual([...handFrame(hand(0.25), 2).slice(0, 3)], [0.5, 0.5, 0.25]);
  assert.deepEqual(
    [...handFrame(undefined, 2)],
    ONE_HAND.channels.map(() => NaN),
  );
  assert.throws(() => handFrame([hand(0.25)], 2), /a hand has 21 landmarks/);
});

test("two hands go to their own sides, and the surer keeps a side that both claim", () => {
  const wrists = (landmarks, ...handedness) => {
    const row = twoHandsFrame({ landmarks, handedness }, 1);
    return ["left_wrist_x", "right_wrist_x"].map((name) => row[TWO_HANDS.channels.indexOf(name)]);
  };
  const both = [hand(0.25), hand(0.75)];
  assert.deepEqual(wrists(both, side("Right", 0.9), side("Left", 0.95)), [0.75, 0.25]);
  assert.deepEqual(wrists(both, side("Right", 0.6), side("Right", 0.9)), [0.25, 0.75]);
  assert.deepEqual(wrists([hand(0.25)], side("Right", 0.9)), [NaN, 0.25]);
  assert.deepEqual(wrists([]), [NaN, NaN]);
});

test("a session's least confidence goes to the server", async () => {
  const options = { ...WORLD_POSE, model: "skeleton", rate: 30, token: key, min_confidence: 1 };
  const stream = await connect(url, options);
  stream.send(pose.landmarks.map(worldFrame));
  assert.equal((await stream.end()).segment_count, 0);
});

test("nobody in view is a missing frame, and a list of people is refused", () => {
  assert.ok(worldFrame(undefined).every(Number.isNaN));
  assert.equal(worldFrame([]).length, WORLD_POSE.channels.length);
  assert.throws(() => worldFrame([pose.landmarks[0]]), /worldLandmarks\[0\]/);
  assert.throws(() => imageFrame(pose.landmarks[0], NaN), /aspect ratio/);
});
