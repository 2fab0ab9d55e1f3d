/** One recording: how much it moves, and which part of it has a label. */

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Listed } from "../generated";
import type { Attempt } from "../parts/attempt";
import { clock, counted } from "../wording";
import type { Project } from "./project";

interface Props {
  listed: Listed;
  project: Project;
  attempt: Attempt;
  open: (id: string) => void;
  /** More buttons. */
  children?: ComponentChildren;
}

export const fileOf = ({ id }: Listed): string => id.replace(/^\.studio\/waiting\//, "");

export function TakeCard({ listed, project, attempt, open, children }: Props) {
  const { id, intervals, outline, frames, seconds, person } = listed;
  const { hue } = project;
  const picture = useMemo(() => {
    const points = outline.map(
      (moved, n) => `${((n + 0.5) * frames) / outline.length},${110 - moved}`,
    );
    return (
      <svg viewBox={`0 0 ${frames} 116`} preserveAspectRatio="none" aria-hidden="true">
        {intervals.map(({ label, start, end }) => (
          <rect x={start} width={end - start} height={116} fill={hue(label)} />
        ))}
        <polyline points={points.join(" ")} />
      </svg>
    );
  }, [listed, hue]);
  const [only] = intervals.length === 1 ? intervals : [];
  const length = only
    ? `${(((only.end - only.start) * seconds) / frames).toFixed(1)} s`
    : clock(seconds);
  const takes = intervals.length > 1 && counted(intervals.length, "take");
  return (
    <li class="take">
      <button title={fileOf(listed)} aria-label={`Open ${fileOf(listed)}`} onClick={() => open(id)}>
        {picture}
      </button>
      <span class="quiet">
        {[length, takes, person, (takes || listed.waiting) && fileOf(listed)]
          .filter(Boolean)
          .join(" · ")}
      </span>
      <div class="toolbar">
        {listed.waiting && (
          <button class="link" onClick={() => open(id)}>
            Label
          </button>
        )}
        {children}
        {listed.can_delete && (
          <button
            class="link"
            onClick={() => attempt("Deleting…", () => project.change("/delete", { ids: [id] }))}
          >
            Delete
          </button>
        )}
      </div>
    </li>
  );
}
