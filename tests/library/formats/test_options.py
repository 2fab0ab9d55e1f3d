from dataclasses import fields

import pytest

from motionwire.errors import DataError
from motionwire.formats.options import TEXT_FORMS, Options, Upload, parsed
from motionwire.formats.reader import read_bytes

TABLE = b"time,a\n0,1\n1,5\n2,3\n"
LABELS = "start,end,label\n0,1,up\n"


def test_every_option_can_be_typed():
    assert list(TEXT_FORMS) == [field.name for field in fields(Options)]


def test_typed_options_become_keywords():
    given = {"units": "g, gyro=deg/s", "channels": "acc, gyro_z,", "merge": False, "tier": None}
    assert parsed(given) == {"units": {"*": "g", "gyro": "deg/s"}, "channels": ["acc", "gyro_z"]}


@pytest.mark.parametrize("text", ["3:2", "720x480", "3/2", "1.5"])
def test_an_aspect_is_a_ratio_or_a_number(text):
    assert parsed({"aspect": text}) == {"aspect": 1.5}


def test_an_upload_takes_its_labels_from_an_upload_and_never_from_disk(save):
    (recording,) = read_bytes("a.csv", TABLE, labels=Upload("b.csv", LABELS.encode()))
    assert recording.intervals == (("up", 0, 1),)
    with pytest.raises(DataError, match="not among the uploaded files"):
        read_bytes("a.csv", TABLE, labels=str(save("b.csv", LABELS)))


def test_a_pattern_with_many_wildcards_is_answered():
    with pytest.raises(DataError, match="does not fit the pattern"):
        read_bytes("a" * 200 + ".csv", TABLE, pattern="{label}" + "*a" * 40 + "b")
