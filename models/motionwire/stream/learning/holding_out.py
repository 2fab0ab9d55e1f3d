"""Which takes validation holds out: whole people, or else recordings, or else blocks of time."""

from typing import NamedTuple

import numpy as np

from motionwire.artifacts.manifest import Validation
from motionwire.scoring.folds import Fold, by_person, deal
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning.corpus import Corpus, Take

FOLDS = 3
ENOUGH_SEGMENTS = 40  # held out; more folds would only take longer
MAX_HELD_SECONDS = 1800.0


class Split(NamedTuple):
    folds: list[Fold[Take]]
    """None if there is too little data to hold any out."""
    words: str
    shares_subjects: bool

    def scored(self, scores: dict[str, float]) -> Validation:
        return Validation(split=self.words, scores=scores, shares_subjects=self.shares_subjects)


def split(corpus: Corpus, most_folds: int = FOLDS) -> Split:
    """The folds with actions on both sides, until enough segments have been held out."""
    groups, unit = _groups(corpus)
    folds: list[Fold[Take]] = []
    segments = 0
    for fold in deal(groups, FOLDS):
        held_out = count_segments(fold.held_out)
        if count_segments(fold.kept) and held_out and segments < ENOUGH_SEGMENTS:
            segments += held_out
            folds.append(fold)
    folds = folds[:most_folds]
    held = sum(any(group[0] in fold.held_out for fold in folds) for group in groups)
    words = f"{held} of {len(groups)} {unit} held out"
    if len(folds) > 1:
        words += f", in {len(folds)} folds"
    return Split(folds, words, shares_subjects=unit != "subjects")


def _groups(corpus: Corpus) -> tuple[list[list[Take]], str]:
    """The takes in groups that are held out whole, and what those are."""
    by_subject = by_person(corpus.takes)
    by_recording: dict[int, list[Take]] = {}
    for take in corpus.takes:
        by_recording.setdefault(take.recording, []).append(take)
    if len(by_subject) > 1 and None not in by_subject:
        return list(by_subject.values()), "subjects"
    # Recordings of one class each must be enough for every fold to see most classes.
    if len(by_recording) >= FOLDS and _mostly_shared(list(by_recording.values())):
        return list(by_recording.values()), "recordings"
    blocks: list[list[Take]] = [[] for _ in range(FOLDS)]
    for take in corpus.takes:
        edges = np.linspace(0, len(take.frames), FOLDS + 1).astype(int)
        nearest = take.spans[np.abs(take.spans[:, 1:2] - edges).argmin(axis=0), 1]
        edges[1:-1] = np.where(np.abs(nearest - edges) < edges[1] / 3, nearest, edges)[1:-1]
        for block, start, end in zip(blocks, edges[:-1], edges[1:], strict=True):
            if end > start:
                block.append(take.cut(start, end))
    return [block for block in blocks if block], "blocks of time"


def _mostly_shared(groups: list[list[Take]]) -> bool:
    present = [np.unique(np.concatenate([t.spans[:, 0] for t in group])) for group in groups]
    actions, counts = np.unique(np.concatenate(present), return_counts=True)
    return bool(np.median(counts[actions > BACKGROUND]) > 1)


def count_segments(takes: list[Take]) -> int:
    return sum(int((take.spans[:, 0] > BACKGROUND).sum()) for take in takes)


def within_budget(takes: list[Take], rate: float) -> list[Take]:
    share = MAX_HELD_SECONDS * rate / sum(len(take.frames) for take in takes)
    if share >= 1:
        return takes
    if len(takes) * share >= 10:
        return takes[:: round(1 / share)]
    return [take.cut(0, max(1, int(share * len(take.frames)))) for take in takes]
