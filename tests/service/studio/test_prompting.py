import errno
from collections import Counter
from itertools import pairwise
from random import Random

import numpy as np
import pytest

import motionwire
from motionwire_client.sources import Batch, Source
from motionwire_service.recorder.csv_file import CsvFile
from motionwire_service.studio import prompting, trash
from motionwire_service.studio.prompting import Prompting

RATE = 50


@pytest.fixture(autouse=True)
def seeded_and_watched(monkeypatch):
    monkeypatch.setattr(prompting, "Random", lambda: Random(0))
    monkeypatch.setattr(prompting, "UNWATCHED_S", float("inf"))


def perform(project, takes, between=lambda prompts: None):
    """Someone who shakes the sensor from 1 s to 2 s into each take."""
    seconds = dict.fromkeys(takes, 3.0) | {"": 10.0}
    prompts = Prompting(project, project.root, "ana", [0], takes, seconds)

    def batches():
        for first in range(0, 300 * RATE, 5):
            times, prompt = (first + np.arange(5)) / RATE, prompts.prompt
            moving = prompt.acting and 1 <= prompt.length - prompt.remaining < 2
            yield Batch(np.column_stack([moving * np.sin(10 * times), times]), times)
            between(prompts)

    prompts.run(Source(batches(), ["acc_x", "spare"], RATE))
    return motionwire.read(project.root)


def test_each_take_is_a_trimmed_file_with_rest_around_it_and_other_motion_has_no_label(project):
    found = perform(project, {"wave": 3, "NA": 1, "": 2})
    assert Counter(i.label for r in found for i in r.intervals) == {"wave": 3, "NA": 1}
    assert [r.seconds > 10 for r in found if not r.intervals] == [True, True]
    for recording in (r for r in found if r.intervals):
        [(_, start, end)] = recording.intervals
        moving = np.flatnonzero(recording.frames[:, 0])
        assert 0 <= moving[0] - start < 0.3 * RATE and 0 <= end - moving[-1] < 0.3 * RATE
        assert start > 2 * RATE and len(recording) - end > 2 * RATE
        assert (recording.subject, recording.channels) == ("ana", ("acc_x",))
        np.testing.assert_allclose(recording.times, np.arange(len(recording)) / RATE, atol=1e-5)


def test_a_take_that_is_redone_is_asked_for_again_and_can_be_restored(project):
    presses = ["redo"]

    def redo_the_first(prompts):
        if presses and prompts.prompt.begun == 1 and not prompts.prompt.acting:
            prompts.press(presses.pop())

    assert len(perform(project, {"wave": 2}, redo_the_first)) == 2
    [redone] = trash.listed(project)
    trash.restore(project, redone.id)
    assert [len(r.intervals) for r in motionwire.read(project.root)] == [1, 1, 1]


def test_a_take_that_stop_cuts_short_is_set_aside(project):
    def stop_in_the_second(prompts):
        if prompts.prompt.begun == 2 and prompts.prompt.remaining < 1.5:
            prompts.press("stop")

    assert len(perform(project, {"wave": 3}, stop_in_the_second)) == len(trash.listed(project)) == 1


def test_a_take_that_a_failing_source_cuts_short_is_set_aside(project):
    def unplug_in_the_second(prompts):
        if prompts.prompt.begun == 2 and prompts.prompt.remaining < 1.5:
            raise OSError("the device is gone")

    with pytest.raises(OSError, match="the device is gone"):
        perform(project, {"wave": 3}, unplug_in_the_second)
    assert len(motionwire.read(project.root)) == len(trash.listed(project)) == 1


def test_a_full_disk_leaves_the_finished_takes_and_no_broken_file(project, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_after_the_first(prompts):
        if prompts.prompt.begun == 1 and not (prompts.prompt.acting or prompts.unfinished):
            monkeypatch.setattr(CsvFile, "_lines", full)

    with pytest.raises(OSError, match="No space left"):
        perform(project, {"wave": 3}, fill_after_the_first)
    assert len(list(project.root.glob("*.csv"))) == len(motionwire.read(project.root)) == 1


def test_prompts_wait_while_no_page_shows_them_and_their_take_begins_again(project, monkeypatch):
    seen = []

    def look_away(prompts):
        seen.append(prompts.prompt)
        away = any(each.acting for each in seen) and sum(each.paused for each in seen) < 200
        monkeypatch.setattr(prompting, "UNWATCHED_S", -1 if away else float("inf"))

    [recording] = perform(project, {"wave": 1}, look_away)
    assert recording.frames.any() and np.diff(recording.times).max() < 2 / RATE
    assert not any(each.acting for each in seen if each.paused)
    back = next(after for before, after in pairwise(seen) if before.paused > after.paused)
    assert back.remaining > 2.5
