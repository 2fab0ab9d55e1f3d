/** A stick figure on a floor, or hands, seen from a little to one side so that depth shows. */

import type { Figure } from "../generated";
import { clamp } from "../numbers";
import type { Signal } from "../signal";
import type { Surface } from "./surface";

type Point = [x: number, y: number, z: number];

const LIMB_END = /^(wrist|ankle)/;
const POINTING_END = /(thumb|index).*(tip|end)/;
const SMALL = /eye|ear|mouth|nose|thumb|pinky|little|index|middle|ring|tip/;

/** Whether a joint is among those that say the most of a figure's motion. */
export const isEnd = (figure: Figure, name: string) =>
  (figure.hands_only ? POINTING_END : LIMB_END).test(name);

const TURN = 0.5;
const TILT = 0.2;
/** The camera settles on the mean pose of this much of the past. */
const STEADY_S = 3;
const TRAIL_S = 0.6;
/** The picture's height in torsos, unless the figure needs more. */
const TORSOS = 4.8;
/** For hands, the same in palms, and how many of them lie below the wrists. */
const PALMS = 7;
const PALMS_BELOW = 1.8;
/** The floor's place, as a share of the height. */
const FLOOR = 0.87;
/** In torsos, around every joint: the head is drawn this much larger than its point. */
const MARGIN = 0.3;
/** A joint that its tracker throws across the room must not shrink the figure to nothing. */
const SMALLEST = 0.35;

export function drawSkeleton(
  surface: Surface,
  signal: Signal,
  figure: Figure,
  at: number,
  colour: string,
): void {
  const { pen, width, height, theme } = surface;
  const frame = Math.min(Math.round(at), signal.end - 1);
  const camera = aim(signal, figure, frame);
  if (!camera) return;
  const turn = figure.joints[0]!.columns.length < 3 ? 0 : TURN;
  const seen = (when: number) => pose(signal, figure, when).map((p) => viewed(camera(p), turn));
  const usual = figure.hands_only
    ? Math.min(height, width) / PALMS
    : Math.min(height / TORSOS, width / 3.4);
  const size = clamp(fittingSize(surface, seen, frame, signal.rate), SMALLEST * usual, usual);
  const onSurface = ([x, y, depth]: Point): Point => [
    width / 2 - x * size,
    FLOOR * height - y * size,
    depth,
  ];
  const project = (point: Point) => onSurface(viewed(point, turn));
  const placed = (when: number) => seen(when).map(onSurface);
  const stroke = (a: Point, b: Point, thickness: number) => {
    pen.lineWidth = thickness;
    pen.beginPath();
    pen.moveTo(a[0], a[1]);
    pen.lineTo(b[0], b[1]);
    pen.stroke();
  };
  const dot = ([x, y]: Point, radius: number) => {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  };
  pen.lineCap = "round";

  pen.strokeStyle = theme.quiet;
  for (let n = -6; n <= 6 && !figure.hands_only; n++) {
    for (let m = -6; m < 6; m++) {
      const [a, b, c] = [n / 2, m / 2, (m + 1) / 2];
      pen.globalAlpha = Math.max(0, 0.34 * (1 - Math.hypot(a, b + 0.25) / 3));
      stroke(project([a, 0, b]), project([a, 0, c]), 1);
      stroke(project([b, 0, a]), project([c, 0, a]), 1);
    }
  }

  const joints = placed(frame);
  const tips = figure.joints.flatMap(({ name }, n) => (isEnd(figure, name) ? [n] : []));
  const steps = 18;
  pen.strokeStyle = colour;
  pen.lineCap = "butt";
  for (let step = 1, later = joints; step <= steps; step++) {
    const earlier = placed(frame - Math.round((step * TRAIL_S * signal.rate) / steps));
    pen.globalAlpha = 0.6 * (1 - step / steps);
    for (const tip of tips) stroke(earlier[tip]!, later[tip]!, 0.07 * size);
    later = earlier;
  }

  pen.globalAlpha = 1;
  pen.lineCap = "round";
  const small = (n: number) => !figure.hands_only && SMALL.test(figure.joints[n]!.name);
  const depth = ([a, b]: number[]) => joints[a!]![2] + joints[b!]![2];
  for (const [a, b] of [...figure.bones].sort((p, q) => depth(q) - depth(p))) {
    const thickness = size * (small(a!) || small(b!) ? 0.04 : 0.115);
    pen.strokeStyle = colour;
    stroke(joints[a!]!, joints[b!]!, thickness);
  }
  figure.joints.forEach(({ name }, n) => {
    pen.fillStyle = name === "head" ? colour : theme.ink;
    dot(joints[n]!, size * (name === "head" ? 0.22 : small(n) ? 0.015 : 0.036));
  });
}

/** In perspective, still in torsos. */
function viewed([x, y, z]: Point, turn: number): Point {
  const depth = z * Math.cos(turn) - x * Math.sin(turn);
  const side = x * Math.cos(turn) + z * Math.sin(turn);
  const near = 1 / (1 + depth / 14);
  return [side * near, (y + TILT * depth) * near, depth];
}

/** The most pixels a torso at which the pose fits. Earlier ones count less and less, so it eases back. */
function fittingSize(
  { width, height }: Surface,
  seen: (frame: number) => Point[],
  frame: number,
  rate: number,
): number {
  let size = Infinity;
  for (let back = 0; back <= STEADY_S * rate; back += stride(rate)) {
    const fading = 1 + (back / (STEADY_S * rate)) ** 4;
    for (const [x, y] of seen(frame - back)) {
      const room = Math.min(
        width / 2 / (Math.abs(x) + MARGIN),
        ((y > 0 ? FLOOR : 1 - FLOOR) * height) / (Math.abs(y) + MARGIN),
      );
      if (fading * room < size) size = fading * room;
    }
  }
  return size;
}

/** Thirty poses a second are enough to place the camera. */
const stride = (rate: number) => Math.max(1, Math.round(rate / 30));

function pose(signal: Signal, figure: Figure, frame: number): Point[] {
  return figure.joints.map(({ columns: [x, y, z] }) => [
    signal.at(frame, x!),
    signal.at(frame, y!),
    z === undefined ? 0 : signal.at(frame, z),
  ]);
}

function mean(points: Point[]): Point {
  const axis = (n: 0 | 1 | 2) => points.reduce((sum, point) => sum + point[n], 0) / points.length;
  return [axis(0), axis(1), axis(2)];
}

/** From the source's space to one in torsos, with y up from the floor under the person. */
function aim(signal: Signal, figure: Figure, frame: number): ((point: Point) => Point) | undefined {
  const seen: { joints: Point[]; hips: Point; torso: Point }[] = [];
  for (let back = 0; back <= STEADY_S * signal.rate; back += stride(signal.rate)) {
    const joints = pose(signal, figure, frame - back);
    // Of two hands, one may be out of view.
    const middle = (group: number[]) =>
      mean(group.map((n) => joints[n]!).filter(([x]) => !figure.hands_only || Number.isFinite(x)));
    const hips = middle(figure.hips);
    const torso = middle(figure.shoulders).map((v, n) => v - hips[n]!) as Point;
    if (Math.hypot(...torso) > 0) seen.push({ joints, hips, torso });
  }
  if (!seen.length) return undefined;
  const length = seen.reduce((sum, { torso }) => sum + Math.hypot(...torso), 0) / seen.length;
  const upright = orientation(figure, mean(seen.map(({ torso }) => torso)));
  const [x, y, z] = upright(mean(seen.map(({ hips }) => hips)));
  // The floor follows the last half second, for sources whose origin moves with the hips.
  const lows = seen
    .slice(0, 15)
    .map(({ joints }) => Math.min(...joints.map((p) => upright(p)[1]).filter(Number.isFinite)));
  const floor = figure.hands_only
    ? y - PALMS_BELOW * length
    : lows.reduce((sum, low) => sum + low, 0) / lows.length;
  return (point) => {
    const [px, py, pz] = upright(point);
    return [(px - x) / length, (py - floor) / length, (pz - z) / length];
  };
}

/** With no known vendor, up is the axis along which the torso lies. */
function orientation({ signs }: Figure, torso: Point): (point: Point) => Point {
  if (signs) return ([x, y, z]) => [x * signs[0]!, y * signs[1]!, z * signs[2]!];
  const up = torso.findIndex((value) => Math.abs(value) === Math.max(...torso.map(Math.abs)));
  const sign = Math.sign(torso[up]!);
  const [side, depth] = [0, 1, 2].filter((axis) => axis !== up);
  return (point) => [sign * point[side!]!, sign * point[up]!, point[depth!]!];
}
