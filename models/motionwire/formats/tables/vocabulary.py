"""What the titles and cells of a table mean, in a file or in lines that come live.

The client parses live lines and may not import the library, so it reads all of this from its
`sources/vocabulary.json`. After a change here, run `python -m tests.vocabulary` to write that file.
"""

import re
from typing import Literal

Role = Literal["channel", "clock", "counter", "label", "subject", "segment", "other"]

# "Time" in the languages of phyphox and of spreadsheets.
_TIME = (
    "time|zeit|temps|tiempo|tempo|tijd|czas|čas|tid|aika|idő|timp|zaman|vreme|"
    "время|час|χρόνος|时间|時間|시간|thời_gian|เวลา"
)
TAKES = (
    "(trial|take|session|clip|video|recording|series|sequence|file)"
    "(_?(id|no|nr|num|number|index|idx|name))?|(sample|seq|window|instance)_?id"
)
"""A column that tells the takes in a table apart."""
# The first pattern that fits a whole name gives its role. Where several columns have one role,
# the one that fits the earliest pattern is used.
ROLES: tuple[tuple[Role, str], ...] = (
    ("label", "label"),
    ("label", "labels|(activity|action|class|gesture|exercise|label)(_?(name|label))?"),
    ("label", "(activity|action|class|gesture|exercise|label)_?(id|no|num|number|code|idx|index)"),
    ("label", "behaviou?r|category|annotation|ground_?truth|gt|(label|class)_encoded"),
    ("subject", "subject"),
    ("subject", "(subject|participant|person|user|body)(_?(id|name|no|num|number|index))?"),
    ("segment", "segment(_?id)?"),
    ("other", "dt(_[mun]?s)?|delta_?(t|time|[mun]s)(_[mun]?s)?|time_?(delta|diff|zone|code)"),
    ("clock", _TIME),
    ("clock", "(.*_)?(time_?stamps?|epoch?|unix|sample_?time_?fine|date_?time)(_(?![xyz]$).*)?"),
    ("clock", rf"({_TIME})_(?![xyz]$|of_flight).*|t|ts|times|t_[mun]?s|[mun]s|sec(ond)?s?"),
    ("clock", "(.*_)?(time|elapsed|clock|utc|uptime|(milli|micro|nano)(s|seconds))(_[mun]?s)?"),
    ("clock", "elapsed_.*|t_?(rel|abs|sec)|(rel|abs)_?t|%time|(.*_)?stamp|date|datum"),
    ("counter", "frames?(_?(id|no|nr|num|number|index|idx|count))?"),
    (
        "counter",
        "(.*_)?counter|(packet|sample|row|seq|sequence)_?(id|no|nr|num|number|index|count)",
    ),
    ("counter", "|#|unnamed_\\d+|idx|row|seq|sequence|packet|ticks?|sub_?frame|logging_sample"),
    ("other", "(.*_)?(status|state|flags?|battery|batt|rssi|checksum|crc)(_.*)?"),
    ("other", "(.*_)?(visibility|vis|presence|confidence|conf|likelihood|tracked|id)"),
    ("other", "(landmark|lm|joint|keypoint|kp|point)_?(name|index|idx|no|number|type)?"),
    ("other", "notes?|comments?|remarks?|trial|session|take|rep|repetition|file(_?name)?"),
    ("other", TAKES),
    ("other", "(.*_)?(imputed|interpolated|valid|validity|clipped|dropped|outlier|non_?wear)"),
    ("other", "(.*_)?(accuracy|quality)|(event_)?markers?|events?|sync|missing|(is|has)_.*"),
    ("other", "fps|(sample|sampling|frame)_?rate|(image|frame|video)_(width|height)"),
    ("other", "age|gender|sex|handedness|.*covariance.*|year|month|day|hours?|minutes?"),
)
BRACKETS = re.compile(r"(.+?)\s*(?:\((.*)\)|\[(.*)\])\s*")
"""A title's name, and its unit in either kind of bracket."""

MAYBE_COUNTERS = ("index", "i", "n", "no", "nr", "sample", "samples", "count", "step", "line")
"""These are counters if they hold whole numbers that rise."""
MAYBE_LABELS = ("target", "act")
"""These are labels if they hold text or whole numbers."""
LATITUDE = "(.*_)?latitude|((gps|gnss)_)?lat"
SATELLITE_FIX = (
    f"{LATITUDE}|(.*_)?longitude|lon|lng|long|(gps|gnss|location)_.*|alt|altitude(_.*)?|elevation|"
    "height|speed|velocity|course|bearing|direction|distance|sat(ellite)?s"
)
"""In a table with a latitude, these say where it was recorded, unless it holds nothing else."""
SENSOR_TITLE = re.compile(r"(sensor|device|imu|node|tag)(_?(id|name|type))?|type|source")
"""Of a column that may say whose each row is."""
COUNTED_ROWS = 20
"""A column of any other name is a counter if it goes up by one for at least this long."""
COUNTING_STEPS = 0.9
"""The share of a counter's steps that are 1. It may wrap round, start again, or miss a packet."""

# An Arduino prints "ovf" for what does not fit in 32 bits.
MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "?", "-", "--", "ovf")

TICKS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
"""The seconds in each unit that a clock may count in without saying so."""
EPOCHS = (6e8, 4.2e9)
"""Seconds since 1970 of the years 1989 and 2103."""
LONGEST_EPOCH_STEP_S = 120
"""A device's uptime in micro- or nanoseconds can be as large as an epoch, but its steps differ."""
UNIT_FROM_STEP = ((0, "s"), (2, "ms"), (1e3, "us"), (1e6, "ns"))
"""The least step of a bare clock in each unit. No motion is sampled more slowly than every 2 s."""
