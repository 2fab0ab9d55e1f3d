"""A model that counts repetitions: the built-in one, or one that was trained to name them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from motionwire.arrays import Array
from motionwire.artifacts import folder
from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.tuple_trees import flatten, rebuild
from motionwire.errors import ArtifactError, DataError
from motionwire.signals.channels import Schema, with_joint_names
from motionwire.stream import migration, sensor_checks, snapshot, validity
from motionwire.stream.clock import Source
from motionwire.stream.counting import engine
from motionwire.stream.counting.naming import WORTHS, Learned
from motionwire.stream.counting.octaves import TICK_RATE
from motionwire.stream.counting.session import CountingSession
from motionwire.stream.counting.view import view_of
from motionwire.stream.model import StreamModel
from motionwire.stream.plan import Plan
from motionwire.stream.recogniser import Recogniser
from motionwire.stream.session import Session
from motionwire.stream.settings import Settings

LABEL = "repetition"
"""The one label of the built-in model."""
REVISION = 1
"""Part of its version. A release that changes how it counts, or its state, raises this.

A server's store keeps the old revision for its open sessions, but that holds only a manifest: they
would run on the new code. So a rise needs a step in `migration` that carries their state over,
chosen by the revision in that manifest.
"""


class Counter(StreamModel):
    """One with no `learned` part has no channels either, and takes any."""

    _session_type = CountingSession

    def __init__(
        self, manifest: Manifest, learned: Learned | None, stored: Mapping[str, Array] | None = None
    ):
        if stored is None:
            stored = flatten(learned)
            manifest = folder.sealed(manifest, stored)
        super().__init__(manifest, stored, learned.norms if learned else None)
        self.learned = learned

    @classmethod
    def built_in(cls) -> "Counter":
        settings = Settings(repeats=True).as_json()
        manifest = Manifest(
            kind="stream",
            channels=(),
            rate=TICK_RATE,
            classes=(LABEL,),
            settings=settings,
            details={"revision": REVISION},
        )
        return cls(manifest, None)

    @classmethod
    def from_artifact(cls, manifest: Manifest, arrays: Mapping[str, Array]) -> "Counter":
        if not manifest.channels:
            if manifest.classes != (LABEL,):
                raise ArtifactError("it has actions of its own, but no channels")
            return cls(manifest, None, arrays)
        current, heads = arrays, 1
        if manifest.format_version == 1:
            validity.check_format_1(arrays, manifest)
            current = migration.counter_of_format_1(arrays, manifest, len(WORTHS))
            heads = len(arrays["tables.judge.lags"])
        validity.check_counter(current, manifest, heads, len(WORTHS))
        return cls(manifest, rebuild(Learned, current), arrays)

    def warm_up(self) -> None:
        self.session(self.manifest.channels or ["signal"])
        if self._former:
            self._former.warm_up()

    def resume(self, state: bytes) -> Session:
        if self._former and migration.is_of_a_recogniser(snapshot.unpack(state)):
            return self._former.resume(state)
        return super().resume(state)

    @cached_property
    def _former(self) -> Recogniser | None:
        """What an artifact of format 1 was when its first sessions began."""
        if self.learned and self.manifest.format_version == 1:
            return Recogniser.from_artifact(self.manifest, self._arrays)
        return None

    def plan(self, schema: Schema, rate: float) -> Plan:
        manifest, wanted = self.manifest, self.schema
        if not self.learned:
            if not schema.channels:
                raise DataError("this model takes any channels, so a session must name its own")
            wanted = schema = with_joint_names(schema)
            manifest = manifest.model_copy(update={"channels": schema.channels, "rate": rate})
        new_engine = partial(self._new_engine, manifest.channels)
        return Plan(manifest, wanted, engine.run, new_engine, schema, rate)

    def _new_engine(self, channels: Sequence[str], source: Source) -> engine.Engine:
        view, delay = view_of(channels), self.settings.max_delay_seconds
        if self.learned:
            return engine.new_engine(view, self.learned.namer, self.learned.norms, source, delay)
        norms = sensor_checks.untrained(
            view.joints.ravel() if len(view.joints) else view.terms[:, 0], len(source.columns)
        )
        return engine.new_engine(view, None, norms, source, delay)

    def __reduce__(self) -> tuple[type["Counter"], tuple[object, ...]]:
        return Counter, (self.manifest, self.learned, self._arrays)
