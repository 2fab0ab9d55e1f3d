"""Users' names for actions and people, and the names of the files that are made from them."""

import hashlib
from collections.abc import Iterable
from datetime import datetime

from motionwire.errors import DataError
from motionwire.formats.tables.cells import as_name, meaning, name_in
from motionwire.scoring import folds
from motionwire_service.recorder.csv_file import in_file_name
from motionwire_service.studio.shapes import MODEL

SIMULATED = "simulated"
"""Begins the subject of all that the simulator does."""


def typed(text: str, what: str) -> str:
    """A name as the reader will give it back from a file."""
    name = name_in(as_name(" ".join(text.split())))
    if not name:
        raise DataError(f"{what} needs a name")
    if any(letter < " " for letter in name):
        raise DataError(f"the name of {what} has a control character")
    return name


def among(name: str, actions: Iterable[str]) -> str:
    """The spelling that training would take it for: `Wave` is `wave`."""
    return next((action for action in actions if meaning(action) == meaning(name)), name)


def subject(person: str, *, simulated: bool) -> str:
    name = typed(person, "the person")
    if is_simulated(name) and not simulated:
        raise DataError(f"a name that begins with {SIMULATED} is for the simulator's people")
    return f"{SIMULATED} {name}" if simulated and not is_simulated(name) else name


def is_simulated(subject: str | None) -> bool:
    return (subject or "").casefold().startswith(f"{SIMULATED} ")


def now() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S-%f}"


def stem(action: str, subject: str | None) -> str:
    """Files sort by action, so that folds are dealt their share of each.

    The time keeps them apart whatever the case of letters, and from any name that Windows reserves.
    """
    words = (in_file_name(text).strip("-") for text in (action or "other", subject or ""))
    return "-".join([*filter(None, words), now()])


def adapted(subject: str) -> str:
    """The name of a person's model. Where their own name does not fit in it, a hash stands in."""
    person = folds.person(subject) or ""
    plain = in_file_name(person)
    exact = plain.replace("_", " ") == person
    digest = "" if exact else hashlib.sha256(person.encode()).hexdigest()[:6]
    return "-".join(filter(None, [MODEL, plain, digest]))
