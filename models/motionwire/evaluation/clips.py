"""What a clip model says of one recording, beside the truth."""

from typing import TYPE_CHECKING

import polars as pl

from motionwire.clips.results import Verdict
from motionwire.evaluation.results import Tables, table
from motionwire.signals.recording import Recording

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel


def observe(model: "ClipModel", recording: Recording) -> Tables:
    """A row for the clip, or for each labelled interval of a longer recording.

    A clip with no label is a miss. So is one that is too short for the model, since leaving it out
    would flatter the score.
    """
    from motionwire.clips.learning.training import clip_spans, clips_of

    clips = clips_of([recording])
    fragment = Verdict(None, 0.0, {}, "the clip is too short to classify")
    verdicts = [fragment if model.parts.intake.too_short(c) else model.classify(c) for c in clips]
    starts = [0] if recording.label else [span.start for span in clip_spans(recording)]
    predictions = table(
        recording,
        start_time=recording.frame_edges[starts],
        truth=pl.Series([clip.label for clip in clips], dtype=pl.String),
        predicted=pl.Series([v.label for v in verdicts], dtype=pl.String),
        confidence=pl.Series([v.confidence for v in verdicts], dtype=pl.Float64),
        reason=pl.Series([v.reason for v in verdicts], dtype=pl.String),
        scored=pl.Series([True] * len(clips), dtype=pl.Boolean),
    )
    return {"predictions": predictions}
