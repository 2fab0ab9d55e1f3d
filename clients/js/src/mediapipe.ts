/** MediaPipe's poses and hands as frames. The server maps them onto the model's own skeleton. */

import { ProtocolError } from "./errors.js";
import { HAND_JOINTS, IMAGE_HEIGHT, MEDIAPIPE_JOINTS } from "./generated.js";

export interface Landmark {
  x: number;
  y: number;
  z: number;
}

/** The result of a HandLandmarker or a GestureRecognizer. */
export interface Hands {
  landmarks: readonly (readonly Landmark[])[];
  handedness: readonly (readonly { categoryName: string; score: number }[])[];
}

const channelsOf = (joints: readonly string[]) =>
  joints.flatMap((joint) => ["x", "y", "z"].map((axis) => `${joint}_${axis}`));
const channels = channelsOf(MEDIAPIPE_JOINTS);

/** Options for `connect`, when the frames come from `worldFrame`. */
export const WORLD_POSE = { channels, layout: "mediapipe_world" };

/** Options for `connect`, when the frames come from `imageFrame`. */
export const IMAGE_POSE = { channels, layout: "mediapipe_image", units: { "*": IMAGE_HEIGHT } };

/** Options for `connect`, when the frames come from `handFrame`. */
export const ONE_HAND = {
  channels: channelsOf(HAND_JOINTS),
  layout: "mediapipe_hand_image",
  units: { "*": IMAGE_HEIGHT },
};

/** Options for `connect`, when the frames come from `twoHandsFrame`. */
export const TWO_HANDS = {
  ...ONE_HAND,
  channels: ["left", "right"].flatMap((side) => ONE_HAND.channels.map((c) => `${side}_${c}`)),
};

/** One person of `result.worldLandmarks`. With nobody in view, every value is missing. */
export function worldFrame(landmarks: readonly Landmark[] | undefined): Float32Array {
  return frame(landmarks, 1, POSE);
}

/** One person of `result.landmarks`. `aspect` is the picture's width over its height. */
export function imageFrame(
  landmarks: readonly Landmark[] | undefined,
  aspect: number,
): Float32Array {
  return frame(landmarks, aspect, POSE);
}

/** One hand of `result.landmarks`, left or right. Out of view, every value is missing. */
export function handFrame(
  landmarks: readonly Landmark[] | undefined,
  aspect: number,
): Float32Array {
  return frame(landmarks, aspect, HAND);
}

/** The person's own left hand and then their right, from a picture that is not mirrored. */
export function twoHandsFrame({ landmarks, handedness }: Hands, aspect: number): Float32Array {
  const seen = landmarks.map((points, n) => ({ points, side: handedness[n]![0]! }));
  // Where both are given one side, the surer keeps it.
  const [surer, other] = seen.sort((a, b) => b.side.score - a.side.score);
  const inOrder = surer?.side.categoryName === "Right" ? [other, surer] : [surer, other];
  return Float32Array.from(inOrder.flatMap((hand) => [...handFrame(hand?.points, aspect)]));
}

const POSE = { name: "pose", joints: MEDIAPIPE_JOINTS.length, example: "worldLandmarks[0]" };
const HAND = { name: "hand", joints: HAND_JOINTS.length, example: "landmarks[0]" };

/** MediaPipe gives depth on the scale of x, so both are stretched alike. */
function frame(
  landmarks: readonly Landmark[] | undefined,
  aspect: number,
  { name, joints, example }: typeof POSE | typeof HAND,
): Float32Array {
  if (!(aspect > 0 && aspect < Infinity)) {
    throw new ProtocolError(`the aspect ratio must be a positive number, not ${aspect}`);
  }
  if (!landmarks?.length) return new Float32Array(3 * joints).fill(NaN);
  if (landmarks.length !== joints) {
    throw new ProtocolError(
      `a ${name} has ${joints} landmarks, not ${landmarks.length}: ` +
        `give those of one, such as result.${example}`,
    );
  }
  return Float32Array.from(landmarks.flatMap(({ x, y, z }) => [x * aspect, y, z * aspect]));
}
