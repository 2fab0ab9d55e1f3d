"""A model and a session as each format version stored them, from simulated motion.

These files are never rewritten. A new version adds a folder, and a migration for the old ones.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import motionwire

VERSIONS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_session_goes_on_to_its_recorded_segments(folder):
    model, frames = motionwire.load(folder / "model"), np.load(folder / "frames.npy")
    recorded = json.loads((folder / "segments.json").read_text())
    for session in (model.session(), model.resume((folder / "session.bin").read_bytes())):
        expected = recorded[session.segment_count :]
        found = [*session.push(frames[session.next :]).segments, *session.end()]
        assert [[s.index, s.label] for s in found] == [row[:2] for row in expected]
        edges = np.array([row[2:] for row in expected])
        assert np.array([(s.start, s.end) for s in found]) == pytest.approx(edges, abs=1)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_model_keeps_its_version_and_saves_back_as_it_was(folder, tmp_path):
    pickle.loads(pickle.dumps(motionwire.load(folder / "model"))).save(tmp_path)
    for file in (folder / "model").iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_session_can_be_saved_again_and_checks_its_sensors(folder):
    model, frames = motionwire.load(folder / "model"), np.load(folder / "frames.npy")
    session = model.resume(model.resume((folder / "session.bin").read_bytes()).to_bytes())
    assert session.push(frames[session.next :]).notices == []
    update = session.push(np.tile(frames[-1], (500, 1)))
    assert update.label is None and "stopped changing" in update.notices[0]


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_counter_opens_counts_and_goes_on(version, tmp_path):
    folder = version / "counter"
    model, frames = motionwire.load(folder / "model"), np.load(folder / "frames.npy")
    for session in (model.session(), model.resume((folder / "session.bin").read_bytes())):
        found = [*session.push(frames[session.next :]).segments, *session.end()]
        assert session.counts == {"squat": 3, "raise": 4} and found[-1].index == 6
    model.save(tmp_path)
    assert motionwire.load(tmp_path).manifest == model.manifest


MID_SET = VERSIONS[0] / "counter/mid-set.bin"
"""Saved by 0.1.0 in the third of four raises, when only the first was final."""


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_set_that_0_1_0_was_counting_loses_no_repetition(saved_again):
    model = motionwire.load(MID_SET.parent / "model")
    session, found = model.resume(MID_SET.read_bytes()), []
    assert session.counts == {"squat": 3, "raise": 1}
    for frames in np.array_split(np.load(MID_SET.parent / "frames.npy")[session.next :], 5):
        session = model.resume(session.to_bytes()) if saved_again else session
        found += session.push(frames).segments
    as_0_1_0_gave = [(4, "raise", 710, 810), (5, "raise", 810, 910), (6, "raise", 910, 1010)]
    assert [segment[:4] for segment in found + session.end()] == [
        (index, label, pytest.approx(start, abs=1), pytest.approx(end, abs=1))
        for index, label, start, end in as_0_1_0_gave
    ]


def test_a_session_of_0_1_0_still_leaves_out_a_repetition_that_was_given_up():
    session = motionwire.load(MID_SET.parent / "model").resume(MID_SET.read_bytes())
    session.push(np.load(MID_SET.parent / "frames.npy")[session.next : 950])
    session.end()
    assert session.counts == {"squat": 3, "raise": 3}


def test_a_new_session_of_a_format_1_counter_has_sets_after_a_resume():
    model = motionwire.load(MID_SET.parent / "model")
    session, frames = model.session(), np.load(MID_SET.parent / "frames.npy")
    session.push(frames[:850])
    session = model.resume(session.to_bytes())
    last = [*session.push(frames[850:]).segments, *session.end()][-1]
    assert (last.set.label, last.set.count) == ("raise", 4)


@pytest.mark.parametrize("version", VERSIONS[1:], ids=lambda folder: folder.name)
def test_a_stored_session_of_the_built_in_counter_goes_on(version):
    folder = version / "counter"
    session = motionwire.load("repetitions").resume((folder / "built-in.bin").read_bytes())
    assert session.counts == {"repetition": 5}
    session.push(np.load(folder / "frames.npy")[session.next :])
    session.end()
    assert session.counts == {"repetition": 7}


@pytest.mark.parametrize("version", VERSIONS[1:], ids=lambda folder: folder.name)
def test_a_stored_adapted_model_finds_the_action_that_was_added(version, tmp_path):
    folder = version / "adapted"
    model, recorded = motionwire.load(folder / "model"), (folder / "segments.json").read_text()
    assert model.manifest.adapted_from == (motionwire.load(version / "model").manifest.version,)
    session = model.session()
    found = [*session.push(np.load(folder / "frames.npy")).segments, *session.end()]
    assert [segment.label for segment in found] == ["squat", "punch", "wave"]
    for segment, (start, end, confidence) in zip(found, json.loads(recorded), strict=True):
        assert (segment.start, segment.end) == pytest.approx((start, end), abs=1)
        assert segment.confidence == pytest.approx(confidence, abs=0.02)
    model.save(tmp_path)
    for file in (folder / "model").iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()
