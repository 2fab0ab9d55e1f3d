"""Who is one person, and how groups are dealt into folds.

`Ann` and `ann` are one person. Held out apart, they would flatter every score.
"""

from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar


class Performed(Protocol):
    @property
    def subject(self) -> str | None: ...


Item = TypeVar("Item")
Performance = TypeVar("Performance", bound=Performed)


class Fold(NamedTuple, Generic[Item]):
    kept: list[Item]
    held_out: list[Item]


def person(subject: str | None) -> str | None:
    """What two subjects share if they are one person. None for someone with no name."""
    return subject.casefold() if subject else None


def spelled_alike(subjects: Iterable[str | None]) -> list[str | None]:
    """Each subject as that person was first spelled."""
    first: dict[str | None, str | None] = {}
    return [first.setdefault(person(subject), subject or None) for subject in subjects]


def people(subjects: Iterable[str | None]) -> list[str]:
    """Each named person once, as first spelled and in that order."""
    return [subject for subject in dict.fromkeys(spelled_alike(subjects)) if subject]


def by_person(items: Iterable[Performance]) -> dict[str | None, list[Performance]]:
    """The items of each `person`, in the order in which they come."""
    groups: dict[str | None, list[Performance]] = {}
    for item in items:
        groups.setdefault(person(item.subject), []).append(item)
    return groups


def deal(groups: Sequence[Sequence[Item]], most: int) -> list[Fold[Item]]:
    """Deal whole groups round, as cards are, into at `most` so many folds."""
    count = min(most, len(groups))
    return [
        Fold(
            kept=[item for n, group in enumerate(groups) if n % count != fold for item in group],
            held_out=[item for group in groups[fold::count] for item in group],
        )
        for fold in range(count)
    ]
