import itertools
import threading

import pytest

from motionwire import cores
from motionwire.progress import silent


def until_stopped(progress):
    while True:
        progress("going on", 0.5)


def test_jobs_report_their_summed_progress_on_the_callers_thread():
    reports = []

    def job(progress):
        progress("working", 0.5)
        return 7

    with cores.Jobs(lambda *report: reports.append((*report, threading.current_thread()))) as jobs:
        costly, cheap = jobs.start(job, cost=3), jobs.start(lambda progress: 8)
    assert (costly.result(), cheap.result()) == (7, 8)
    assert reports[-1] == ("working", 0.375, threading.current_thread())


def test_a_failing_job_stops_the_others():
    with pytest.raises(ZeroDivisionError), cores.Jobs(silent) as jobs:
        jobs.start(lambda progress: 1 / 0)
        jobs.start(until_stopped)


def test_a_caller_stops_the_jobs_by_raising_from_its_progress():
    def interrupt(step, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), cores.Jobs(interrupt) as jobs:
        jobs.start(until_stopped)


def test_what_is_made_ahead_comes_in_order_and_at_most_one_early():
    made = []
    squares = cores.ahead(lambda n: made.append(n) or n * n, itertools.count())
    assert list(itertools.islice(squares, 3)) == [0, 1, 4]
    squares.close()
    assert made == [0, 1, 2, 3]
    assert list(cores.ahead(str, [1, 2])) == ["1", "2"]
