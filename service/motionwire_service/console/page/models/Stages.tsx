/** What a stream model learned of one action: its stage graph, and when it tends to end. */

import type { Palette } from "../draw/colours";
import type { StageGraph } from "../generated";
import { Action } from "../parts/basics";
import { percent } from "../wording";

const RADIUS = 22;
const CURVE = { width: 240, height: 90 };

export function Stages({ graph, hue }: { graph: StageGraph; hue: Palette }) {
  const { label, width, height, stages, nodes, edges } = graph;
  const column = width / stages.length;
  return (
    <div class="stages">
      <div class="heading">
        <h3>{label ? <Action label={label} hue={hue} /> : "Background"}</h3>
        <span class="quiet">typically {graph.typical_seconds.toFixed(1)} s</span>
      </div>
      <svg
        class="graph"
        viewBox={`0 0 ${width} ${height}`}
        role="img"
        aria-label={`${label}: ${nodes.length} primitives in ${stages.length} stages`}
      >
        <marker
          id="arrow"
          viewBox="0 0 10 10"
          refX="8"
          refY="5"
          markerWidth="11"
          markerHeight="11"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L10 5L0 10z" />
        </marker>
        {stages.map((stage, n) => (
          <>
            <rect x={n * column + 4} width={column - 8} height={height} rx="10" />
            <text x={(n + 0.5) * column} y="22">
              stage {stage}
            </text>
          </>
        ))}
        {edges.map(({ path, share }) => (
          <path class="edge" d={path} stroke-width={0.6 + 2.6 * share} marker-end="url(#arrow)">
            <title>{percent(share)} of its exits</title>
          </path>
        ))}
        {nodes.map(([x, y], z) => (
          <>
            <circle cx={x} cy={y} r={RADIUS} fill={hue(label)} />
            <text class="node" x={x} y={y! + 5}>
              Z{z}
            </text>
          </>
        ))}
      </svg>
      <Hazard graph={graph} colour={hue(label)} />
    </div>
  );
}

function Hazard({ graph: { seconds, hazard }, colour }: { graph: StageGraph; colour: string }) {
  const { width, height } = CURVE;
  const [longest, highest] = [seconds.at(-1) || 1, Math.max(...hazard) || 1];
  const points = seconds.map(
    (time, n) => `${(width * time) / longest},${height - ((height - 4) * hazard[n]!) / highest}`,
  );
  return (
    <figure>
      <figcaption class="quiet">
        Probability of ending, up to {(100 * highest).toFixed(1)}% a step
      </figcaption>
      <svg viewBox={`0 0 ${width} ${height}`} preserveAspectRatio="none" aria-hidden="true">
        <polygon points={`0,${height} ${points.join(" ")} ${width},${height}`} fill={colour} />
        <polyline points={points.join(" ")} stroke={colour} />
      </svg>
      <span class="under quiet">
        <span>0 s</span>
        <span>{longest.toFixed(1)} s</span>
      </span>
    </figure>
  );
}
