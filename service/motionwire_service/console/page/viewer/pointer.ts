/** Drags and wheels over a stretch of time. */

import type { Window } from "../draw/surface";

/** A press that moves less than this is a click. */
const DRAG_PIXELS = 4;

/** The time under the pointer, for an element that shows `window`. */
export function timeUnder({ clientX }: MouseEvent, element: Element, { from, to }: Window): number {
  const { left, width } = element.getBoundingClientRect();
  return from + ((clientX - left) / width) * (to - from);
}

export function drag(press: PointerEvent, move: (event: PointerEvent) => void): void {
  if (press.button) return;
  const released = new AbortController();
  const options = { signal: released.signal };
  let begun = false;
  const follow = (event: PointerEvent) => {
    begun ||= Math.abs(event.clientX - press.clientX) >= DRAG_PIXELS;
    if (begun) move(event);
  };
  addEventListener("pointermove", follow, options);
  addEventListener("pointerup", () => released.abort(), options);
  addEventListener("pointercancel", () => released.abort(), options);
}

/** A swipe sideways pans, and so does the wheel with Shift. Up and down is left to the page. */
export function panByWheel(event: WheelEvent, window: Window, moveTo: (from: number) => void) {
  const { deltaX, deltaY, shiftKey } = event;
  const pixels = Math.abs(deltaX) > Math.abs(deltaY) ? deltaX : shiftKey ? deltaY : 0;
  if (!pixels) return;
  event.preventDefault();
  const { clientWidth } = event.currentTarget as Element;
  moveTo(window.from + (pixels / clientWidth) * (window.to - window.from));
}
