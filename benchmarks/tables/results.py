"""The results file: a line of JSON for each set, method and seed, and for each peer's search."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

Figures = dict[str, Any]
SEARCH = "search"
NOT_MEASURED = "not measured"


class Case(NamedTuple):
    table: str
    set: str
    method: str


class Results:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._figures: dict[tuple[Case, int | str], Figures] = {}
        for line in path.read_text(encoding="utf-8").splitlines() if path.exists() else ():
            row = json.loads(line)
            case = Case(*(row[name] for name in Case._fields))
            self._figures[case, row["seed"]] = row["figures"]

    def kept(self, case: Case, seed: int | str, measure: Callable[[], Figures]) -> Figures:
        """The figures from the file. If it has none, they are measured and saved."""
        if (case, seed) not in self._figures:
            rounded = json.loads(json.dumps(measure()), parse_float=lambda x: round(float(x), 4))
            self._figures[case, seed] = rounded
            self._save()
        return self._figures[case, seed]

    def forget(self, cases: Sequence[Case]) -> None:
        self._figures = {key: own for key, own in self._figures.items() if key[0] not in cases}
        self._save()

    def runs(self, case: Case) -> list[Figures]:
        return [own for (of, seed), own in self._figures.items() if of == case and seed != SEARCH]

    def search(self, case: Case) -> Figures:
        return self._figures.get((case, SEARCH), {})

    def means(self, case: Case) -> dict[str, float]:
        """Of the figures that every seed has."""
        runs = self.runs(case)
        names = [name for name in runs[0] if all(name in run for run in runs)] if runs else []
        return {name: fmean(run[name] for run in runs) for name in names}

    def _save(self) -> None:
        """Through another file, so that an interrupted run leaves the results whole."""
        rows = (
            case._asdict() | {"seed": seed, "figures": own}
            for (case, seed), own in self._figures.items()
        )
        draft = self._path.with_name(self._path.name + ".new")
        draft.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        draft.replace(self._path)


def cell(template: str, figures: Figures, otherwise: str = "") -> str:
    """The template filled in, or `otherwise` if one of its figures was not measured."""
    try:
        return template.format_map(figures)
    except KeyError:
        return otherwise


def markdown(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (columns, *rows)]
    return "\n".join([f"### {title}", "", lines[0], "|---" * len(columns) + "|", *lines[1:], ""])
