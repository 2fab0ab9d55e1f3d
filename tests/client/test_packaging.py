"""`pip install ./clients` gives the same client as the whole distribution, with all it needs."""

import ast
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
WHOLE, CLIENT = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT, ROOT / "clients")
)


def test_both_distributions_have_one_version_and_the_same_requirements():
    for field in ("version", "requires-python", "license"):
        assert CLIENT[field] == WHOLE[field]
    assert set(CLIENT["dependencies"]) <= set(WHOLE["dependencies"])
    extras = WHOLE["optional-dependencies"]
    devices = {name: extras[name] for name in extras.keys() - {"test", "dev", "peers"}}
    assert CLIENT["optional-dependencies"] == devices


def test_the_client_imports_exactly_what_it_requires():
    """Device libraries are not in import statements: `extras.library` loads them."""
    imported = set()
    for file in (ROOT / "clients/motionwire_client").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    required = {requirement.partition(">")[0] for requirement in CLIENT["dependencies"]}
    assert packages == required | {"motionwire_client"}
