"""What the page and the studio tell each other. The page's types are generated from these."""

from typing import Annotated, Literal

from pydantic import Field

from motionwire_client.protocol import limits
from motionwire_client.protocol.messages import Reply, Request
from motionwire_client.protocol.rest import Clip
from motionwire_service.console.figure import Figure
from motionwire_service.console.motion import LabelledFrames

MODEL = "model"
"""The name of the one that is trained."""
OTHER_MOTION = ""
"""In the place of an action's name."""
TAKE_SECONDS, SHORTEST_TAKE_S, LONGEST_TAKE_S = 3.0, 0.5, 120.0
GOOD_TAKES, GOOD_OTHER_TAKES = 5, 3
"""What a person is first asked for: of each action, and of other motion."""
OTHER_SECONDS, REST_S = 10.0, 3.0
MOST_TAKES = 100

Text = Annotated[str, Field(max_length=limits.NAME_LENGTH)]
Plan = dict[Text, Annotated[int, Field(ge=1, le=MOST_TAKES)]]
"""The takes to record, by action."""


class ActionWish(Request):
    name: Text
    seconds: float | None = Field(default=None, ge=SHORTEST_TAKE_S, le=LONGEST_TAKE_S)


class Renaming(Request):
    name: Text
    to: Text


class SourceWish(Request):
    kind: Literal["phone", "device", "simulator"]
    name: str = Field(default="", max_length=2000)
    """A device's, as `motionwire record` takes it, or the simulator's sensor: imu or skeleton."""
    speed: float = Field(default=1, gt=0, le=64)
    """Of the simulator, a video or a recording."""
    zone: Text | None = None
    baud: int | None = Field(default=None, ge=1)
    hands: int | None = Field(default=None, ge=1, le=2)
    reading: dict[Text, str] = {}
    """Reading options, as they were typed."""


class RecordingWish(Request):
    person: Text
    takes: Plan = Field(min_length=1)
    replacing: str | None = None
    """The recording that these takes redo."""


class Press(Request):
    button: Literal["done", "redo", "stop"]


class Chosen(Request):
    ids: list[str] = Field(min_length=1)


class Labels(Request):
    id: str
    version: str
    """The recording's, when it was opened."""
    intervals: list[LabelledFrames]


class Mark(Request):
    """Motion that a model got wrong."""

    person: Text
    subject: Text | None = None
    """Whom a played file names. It is their motion, whoever marks it."""
    clip: Clip
    action: Text
    """What it was."""
    start: int | None = Field(default=None, ge=0)
    """The frames of a wrong segment. A missed one has none, and is looked for."""
    end: int | None = Field(default=None, ge=1)
    simulated: bool = False


class Person(Request):
    name: Text


class Named(Reply):
    name: str
    seconds: float
    """The time for a take."""


class Listed(Reply):
    """One recording of the project."""

    id: str
    """Its path in the folder."""
    version: str
    """It changes with its files."""
    person: str | None
    simulated: bool
    seconds: float
    frames: int
    intervals: list[LabelledFrames]
    outline: list[int]
    """How much it moves from its start to its end, from 0 to 100."""
    waiting: bool
    """Whether it is kept out of training until its labels are saved."""
    can_delete: bool
    """False where its files hold other recordings too, or a manifest lists it."""
    can_label: bool


class Unreadable(Reply):
    """What would be a recording of the project, if it could be read."""

    id: str
    cause: str
    can_delete: bool


class Recordings(Reply):
    recordings: list[Listed]
    unreadable: list[Unreadable]


class Added(Reply):
    ids: list[str]
    problems: list[str] = []


class Deleted(Reply):
    id: str
    title: str


class Confusion(Reply):
    """Segments, where an empty name is other motion in `truth`, and none found in `found`."""

    truth: str
    found: str
    count: int
    recordings: list[str]
    times: dict[str, float] = {}
    """The middle of the first in each recording, on its own clock."""


class Advice(Reply):
    text: str
    takes: dict[str, int]
    """What to record. Empty where it is not for the present person to do."""


class Report(Reply):
    """How a way of training did on recordings that it had not seen."""

    stamp: str
    """That of the recordings."""
    split: str | None
    """Null if nothing could be held out."""
    caveat: str | None
    scores: dict[str, str]
    confusions: list[Confusion]
    advice: list[Advice]
    warnings: list[str]


class Learning(Reply):
    """The latest training or adapting."""

    task: Literal["train", "adapt"]
    model: str
    state: Literal["running", "done", "cancelled", "failed", "interrupted"]
    step: str = "starting"
    done: float = 0.0
    problem: str | None = None


class Status(Reply):
    folder: str
    actions: list[Named]
    person: str
    """Whoever recorded last."""
    stamp: str
    """It changes with the recordings that training reads."""
    waiting: str
    """The same, of those that wait for their labels."""
    models: dict[str, str]
    """The version of each that is being served."""
    outdated: list[str]
    """Those of them that were adapted from another than the trained one."""
    damaged: list[str]
    """Why each other model cannot be served."""
    learning: Learning | None
    report: Report | None
    trash: list[Deleted]


class About(Reply):
    """What a source's frames are."""

    id: str
    """New each time that it connects."""
    channels: list[str]
    rate: float
    units: dict[str, str]
    layout: str | None
    figure: Figure | None


class Prompt(Reply):
    action: str | None
    """The present take's, or in a rest the next one's. Null after the last."""
    acting: bool
    paused: bool
    remaining: float
    length: float
    begun: int
    total: int


class Heard(Reply):
    """The state of the source, and its latest frames."""

    kind: Literal["phone", "device", "simulator"] | None = None
    title: str = ""
    state: Literal["none", "waiting", "live", "ended", "failed"] = "none"
    problem: str | None = None
    links: list[str] = []
    """For a phone to open, one for each address of this machine."""
    about: About | None = None
    prompt: Prompt | None = None
    next: int = 0
    """The number of the frame after these."""
    frames: list[list[float | None]] = []
    times: list[float] = []
