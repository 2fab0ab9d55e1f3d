import json

import cbor2
import pytest

from motionwire.errors import DataError
from motionwire.formats.reader import read, read_bytes

SAMPLE = {
    "protected": {"ver": "v1", "alg": "none"},
    "payload": {
        "interval_ms": 16,
        "sensors": [{"name": "accX", "units": "m/s2"}],
        "values": [[n % 3 + 0.5] for n in range(10)],
    },
}
SPANS = [
    {"startIndex": 0, "endIndex": 3, "label": "idle"},
    {"startIndex": 4, "endIndex": 9, "label": "wave"},
]
INTERVALS = (("idle", 0, 4), ("wave", 4, 10))


def info(labels):
    return json.dumps({"files": [{"path": path, "label": label} for path, label in labels.items()]})


def test_a_board_s_cbor_reads_as_the_json_does():
    # Its flash memory leaves padding after the document.
    [binary] = read_bytes("wave.1.cbor", cbor2.dumps(SAMPLE, canonical=True) + b"\xff\xff")
    [text] = read_bytes("wave.1.json", json.dumps(SAMPLE).encode())
    assert (binary.label, binary.rate, binary.units) == ("wave", 62.5, {"acc_x": "m/s^2"})
    assert binary.frames.tolist() == text.frames.tolist()


@pytest.mark.parametrize("content", [cbor2.dumps(SAMPLE)[:-9], cbor2.dumps([1]), b""])
def test_other_cbor_is_refused_by_name(content):
    with pytest.raises(DataError, match=r"a\.cbor is not"):
        read_bytes("a.cbor", content)


def test_an_export_s_list_outranks_the_names_of_its_files_and_folders(save, tmp_path):
    training = {
        "training/a.1.cbor": {"type": "label", "label": "snake"},
        "training/a.2.cbor": {"type": "multi-label", "labels": SPANS},
    }
    listed = training | {"testing/a.1.cbor": {"type": "unlabeled"}}
    for path in listed:
        save(path, cbor2.dumps(SAMPLE))
    save("training/info.labels", info(training))
    save("info.labels", info(listed | {"testing/b.wav": {"type": "label", "label": "noise"}}))
    expected = [(None, ()), ("snake", ()), (None, INTERVALS)]
    for path, part in [
        ("", expected),
        ("training", expected[1:]),
        ("training/a.1.cbor", [expected[1]]),
    ]:
        assert [(r.label, r.intervals) for r in read(tmp_path / path)] == part
    assert "not read: testing/b.wav" in read(tmp_path)[0].notes[0]


def test_structured_labels_are_found_beside_a_sample_or_given(save, tmp_path):
    sample = save("updown.3.json", json.dumps(SAMPLE))
    spans = {"structuredLabels": {sample.name: SPANS, "other.json": SPANS[:1]}}
    file = save("structured_labels.labels", json.dumps(spans, indent=1))
    found = [*read(tmp_path), *read(sample)]
    assert [(r.label, r.intervals) for r in found] == [(None, INTERVALS)] * 2
    assert read(sample, labels=file)[0].intervals == INTERVALS


def test_a_damaged_list_is_named(save, tmp_path):
    save("a.1.json", json.dumps(SAMPLE))
    save("info.labels", info({"a.1.json": {"labels": [{"label": "wave"}]}}))
    with pytest.raises(DataError, match=r"info\.labels is not a label file"):
        read(tmp_path)
