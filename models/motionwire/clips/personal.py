"""The part that adapting adds to a machine: a kernel against the person's clips, and others."""

from dataclasses import dataclass

from motionwire.arrays import Floats
from motionwire.clips.kernel_machine import similarity
from motionwire.clips.unknown.likeness import Gallery, views_of


@dataclass(frozen=True)
class Likeness:
    axes: Floats
    landmarks: Gallery
    widths: Floats
    """(view,) of the kernel."""

    def features(self, signals: Floats) -> Floats:
        return self.kernel(self.landmarks.distances(views_of(signals, self.axes)))

    def kernel(self, distances: Floats) -> Floats:
        """From (..., view, landmark) distances, the mean over the views."""
        values: Floats = similarity(distances / self.widths[:, None], 1.0).mean(axis=-2)
        return values
