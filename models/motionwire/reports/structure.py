"""What a stream model learned of each action: its stage graph and its duration hazard."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from motionwire.api import is_built_in, is_counter
from motionwire.reports import html

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from motionwire.stream.model import StreamModel

FAINT = 0.03  # a move with less of its primitive's exits than this is not drawn
HAZARD_POINTS = 120
# In pixels.
STAGE_WIDTH = 130
ROW_HEIGHT = 84
HEADER = 34
RADIUS = 22


def describe(model: "StreamModel") -> list[dict[str, Any]]:
    """Each action as plain JSON values.

    A move's `share` is of the times that its primitive is left. `hazard` is the probability that
    the action ends in one step, at each of `seconds`, once it is in its last stage.
    """
    actions = []
    for action in model.structure():
        exits = action.transitions * (1 - np.eye(len(action.stages)))
        leaving = exits.sum(axis=1)
        shares = exits / np.maximum(leaving, 1e-12)[:, None]
        points = np.unique(np.linspace(0, len(action.seconds) - 1, HAZARD_POINTS).astype(int))
        actions.append(
            {
                "label": action.label,
                "typical_seconds": float(action.typical_seconds),
                "stages": [int(stage) for stage in action.stages],
                "moves": [
                    {"from": a, "to": b, "share": float(shares[a, b])}
                    for a, b in np.argwhere(shares >= FAINT).tolist()
                ],
                "seconds": np.asarray(action.seconds)[points].tolist(),
                "hazard": np.asarray(action.hazard)[points].tolist(),
            }
        )
    return actions


def how_it_counts(model: "StreamModel") -> str:
    """A counter has no stages or hazards to show."""
    common = "It counts from the person's own motion, matching each repetition with the last ones."
    if is_built_in(model):
        return f"{common} It was never trained, so it names no exercise, and counts walking too."
    exercises, rests = model.manifest.classes, model.settings.background
    rest = f"rest ({', '.join(rests)})" if rests else "rest"
    return (
        f"{common} Training taught it to give each set one of the names {', '.join(exercises)}, "
        f"and to count nothing in {rest}."
    )


def page(model: "StreamModel", model_name: str | None = None, *, warnings: bool = True) -> str:
    """One self-contained HTML document. Training's `warnings` can name its files."""
    body = summary(model, warnings=warnings) + section(model)  # the summary has the version
    return html.page("What the stream model learned", body, html.ModelName(model_name))


def summary(model: Any, *, warnings: bool = True) -> Markup:
    shown = model.manifest.warnings if warnings else ()
    return html.render("model.html", manifest=model.manifest, warnings=shown)


def section(model: "StreamModel") -> Markup:
    if is_counter(model):
        return Markup("<p>{}</p>").format(how_it_counts(model))
    actions = [
        action
        | {"graph": graph(action), "plot": html.plot(partial(_draw_hazard, action), 5.6, 2.9)}
        for action in describe(model)
    ]
    return html.render("structure.html", actions=actions, radius=RADIUS, column=STAGE_WIDTH)


def graph(action: dict[str, Any]) -> dict[str, Any]:
    """Stages are columns from left to right, and a stage's primitives are stacked in it.

    `action` is one of `describe`'s, and the result is in pixels.
    """
    stages = np.unique(action["stages"], return_inverse=True)[1]
    sizes = np.bincount(stages)
    rows = np.array([np.count_nonzero(stages[:z] == stage) for z, stage in enumerate(stages)])
    down = rows + (sizes.max() - sizes[stages]) / 2
    # Points are complex numbers, so that a right angle is a product with 1j.
    nodes = (stages + 0.5) * STAGE_WIDTH + 1j * (HEADER + (down + 0.5) * ROW_HEIGHT)
    edges = []
    for move in action["moves"]:
        a, b = nodes[move["from"]], nodes[move["to"]]
        bend = (a + b) / 2 - 1j * (b - a) * (0.55 if a.real == b.real else 0.16)
        if abs(b - a) > 1.9 * STAGE_WIDTH and a.imag == b.imag:
            bend = (a + b) / 2 - 1j * np.sign((b - a).real) * 0.8 * ROW_HEIGHT  # clear of nodes
        start, end = (p + (RADIUS + 2) * (bend - p) / abs(bend - p) for p in (a, b))
        path = "M{} Q{} {}".format(*(f"{p.real:.0f} {p.imag:.0f}" for p in (start, bend, end)))
        edges.append(move | {"path": path})
    return {
        "width": len(sizes) * STAGE_WIDTH,
        "height": HEADER + int(sizes.max()) * ROW_HEIGHT,
        "stages": sorted(set(action["stages"])),
        "nodes": [(round(node.real), round(node.imag)) for node in nodes],
        "edges": edges,
    }


def _draw_hazard(action: dict[str, Any], axes: "Axes") -> None:
    axes.plot(action["seconds"], 100 * np.array(action["hazard"]), color=html.BLUE)
    axes.axvline(action["typical_seconds"], color=html.GREY, linestyle=":", label="typical length")
    axes.set(xlabel="seconds since the action began", ylabel="% that end in a step")
    axes.set_ylim(0, 110 * max(action["hazard"]) or 1)
    axes.set_xlim(left=0)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97))
