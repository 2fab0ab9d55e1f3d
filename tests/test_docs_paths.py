"""The source files that the docs name in backticks exist, and define what the docs say they do."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
LIBRARY = ROOT / "models" / "motionwire"
SERVICE = ROOT / "service" / "motionwire_service"

# The pages about the code, with the folders that each one's paths start from, beside the root.
BASES = {
    DOCS / "architecture.md": [LIBRARY, SERVICE, ROOT / "clients"],
    DOCS / "papers" / "stm-dbm.md": [LIBRARY / "stream", LIBRARY],
    DOCS / "papers" / "graph-kernel.md": [LIBRARY / "clips"],
    DOCS / "papers" / "attribute-dynamics.md": [LIBRARY / "clips"],
}
SOURCE_FOLDERS = {"benchmarks", "clients", "deploy", "examples", "models", "service", "tests"}
PATH = re.compile(r"`([\w.][\w./-]*)`")
NAMES_IN_FILE = re.compile(r"`([\w/]+\.py)`: (`[\w.]+`(?:, `[\w.]+`)*)")


def pages(chosen):
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


def is_source_path(text, page):
    """On a page for users, most slashes are in units and in paths of their own data."""
    if text.endswith(".py"):
        return True
    return "/" in text and (page in BASES or text.partition("/")[0] in SOURCE_FOLDERS)


def find(path, page):
    candidates = [base / path for base in [*BASES.get(page, []), ROOT]]
    return next(filter(Path.exists, candidates), None)


def defined_names(scope):
    """Those of a module or class, with a class's members as `Class.member`."""
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
            yield from (f"{node.name}.{member}" for member in defined_names(node))
        elif isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Assign):
            yield from map(ast.unparse, node.targets)
        elif isinstance(node, ast.AnnAssign):
            yield ast.unparse(node.target)


@pages(PAGES)
def test_named_source_paths_exist(page):
    quoted = PATH.findall(page.read_text(encoding="utf-8"))
    assert [text for text in quoted if is_source_path(text, page) and not find(text, page)] == []


@pages(sorted((DOCS / "papers").glob("*.md")))
def test_a_papers_equations_are_in_the_files_that_its_page_names(page):
    places = NAMES_IN_FILE.findall(page.read_text(encoding="utf-8"))
    assert places
    missing = []
    for path, names in places:
        file = find(path, page)
        defined = set(defined_names(ast.parse(file.read_bytes()))) if file else set()
        missing += [f"{path}: {name}" for name in PATH.findall(names) if name not in defined]
    assert missing == []
