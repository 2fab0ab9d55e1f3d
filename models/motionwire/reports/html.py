"""What all pages share: templates that escape every value, colours, and inline plots."""

import io
import warnings
from collections.abc import Callable, Iterable
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
from markupsafe import Markup

from motionwire import wording

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# After Okabe and Ito's colours for colour blindness, and light enough to carry a label's name.
PALETTE = (
    *("#56b4e9", "#e69f00", "#2fb58f", "#cc79a7", "#f0e442", "#9a8fd8", "#e37b33", "#bbcc33"),
    *("#99ddff", "#ffaabb", "#3d8fc6", "#ddcc77", "#cc6677", "#99cfc6", "#aaaa00", "#aaaaaa"),
)
BLUE = "#0072b2"
RED = "#d55e00"
GREY = "#667085"

_PLOT_STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, drawn in the browser's own fonts
    "svg.hashsalt": "motionwire",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
}


class ModelName(NamedTuple):
    """Whose results a page shows. A model in memory has no name, and those of folds no version."""

    name: str | None = None
    version: str | None = None


def clock(seconds: float) -> str:
    """`m:ss.s`, or `h:mm:ss` past an hour."""
    sign, tenths = "-" if seconds < 0 else "", round(abs(seconds) * 10)
    if tenths < 36_000:
        return f"{sign}{tenths // 600}:{tenths % 600 / 10:04.1f}"
    return f"{sign}{tenths // 36_000}:{tenths // 600 % 60:02}:{tenths // 10 % 60:02}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("motionwire.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"cell": wording.cell, "clock": clock}
_TEMPLATES.globals["wording"] = wording


def render(template: str, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))


def fragment(body: Markup) -> str:
    """`body` with its styles, which touch nothing else in the page that takes it."""
    return str(render("fragment.html", body=body))


def page(title: str, body: Markup, model: ModelName | None) -> str:
    """A whole document that loads nothing and runs no script."""
    return str(render("page.html", title=title, body=body, model=model))


def colours(labels: Iterable[str]) -> dict[str, str]:
    return dict(zip(labels, cycle(PALETTE)))


def plot(draw: "Callable[[Axes], None]", width: float = 4.6, height: float = 2.3) -> Markup:
    """What `draw` puts on a pair of axes, as inline SVG. Sizes are in inches."""
    import matplotlib
    from matplotlib.figure import Figure

    text = io.StringIO()
    with matplotlib.rc_context(_PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure.subplots())
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type")))
    svg = text.getvalue()
    return Markup('<div class="plot">' + svg[svg.index("<svg") :] + "</div>")
