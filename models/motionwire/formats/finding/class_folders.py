"""Tell a folder that is a class from one that only keeps labelled recordings, as `monday/` does.

A class takes the place of a recording's own labels in training, so it needs evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from motionwire import wording
from motionwire.formats.finding.catalogue import CatalogueEntry
from motionwire.formats.tables.cells import meaning, name_in
from motionwire.signals.recording import Recording


def settled(
    recordings: list[Recording], entries: Sequence[CatalogueEntry], known: Collection[str]
) -> list[Recording]:
    """The recordings, of which each has its folder's class, without the classes that are none.

    `known` are the classes of the model that they are read for.
    """
    listed = any(e.listed_label or (e.facts and e.facts.label) for e in entries)
    folders = {name_in(entry.parts[-2]) if len(entry.parts) > 1 else None for entry in entries}
    labelled = [recording for recording in recordings if recording.intervals]
    doubtful = {r.label for r in labelled if r.label and r.label in folders}
    if listed or not doubtful:
        return recordings
    if len(folders) == 1:
        return _without(recordings, doubtful)
    if doubtful <= set(known) or all(map(_is_named_after_its_action, labelled)):
        return recordings
    names = wording.listed(sorted(doubtful), 3)
    if _actions_go_by_folder(labelled) or _lie_among_clips(labelled, recordings):
        note = (
            f"folders are taken as classes ({names}), above the labels in their files. "
            "If they only keep recordings, put those in one folder"
        )
    else:
        recordings = _without(recordings, doubtful)
        note = (
            f"folders are not taken as classes ({names}), since their files have labels of their "
            "own. If they are classes, give '{label}/*' (option pattern)"
        )
    first, *others = recordings
    return [replace(first, notes=(note, *first.notes)), *others]


def _without(recordings: Sequence[Recording], classes: Collection[str]) -> list[Recording]:
    return [replace(r, label=None) if r.label in classes else r for r in recordings]


def _is_named_after_its_action(recording: Recording) -> bool:
    return {meaning(i.label) for i in recording.intervals} == {meaning(recording.label or "")}


def _lie_among_clips(labelled: Sequence[Recording], recordings: Sequence[Recording]) -> bool:
    """Whether half are clips in folders with no labels, and none repeats as a session does."""
    folders = {recording.label for recording in labelled}
    clips = sum(bool(r.label) and r.label not in folders for r in recordings)
    once_each = all(len({i.label for i in r.intervals}) == len(r.intervals) for r in labelled)
    return once_each and 2 * clips >= len(recordings)


def _actions_go_by_folder(labelled: Sequence[Recording]) -> bool:
    """Whether most show the same actions in turn as another in their folder, and none elsewhere."""
    folders: dict[tuple[str, ...], Counter[str | None]] = defaultdict(Counter)
    for recording in labelled:
        actions = tuple(interval.label for interval in recording.intervals)
        folders[actions[:1] if len(set(actions)) == 1 else actions][recording.label] += 1
    own = (each.total() for each in folders.values() if len(each) == 1 and None not in each)
    return 2 * sum(count for count in own if count > 1) > len(labelled)
