"""Work on all cores. Kernels and NumPy's products release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import numba
from threadpoolctl import threadpool_limits

from motionwire.progress import Progress

REPORT_SECONDS = 0.1

Result = TypeVar("Result")


@contextmanager
def repeatable() -> Iterator[None]:
    """For learning. A product that is split over threads has other last digits for each number of
    them, and so would the model. The products are small, and gain little from it."""
    with threadpool_limits(1):
        yield


class Jobs:
    """Jobs that run side by side, and are all done when the `with` block ends.

    Their progress is summed and reported on the caller's thread. If that or a job raises, the
    others stop at their next report.
    """

    def __init__(self, progress: Progress):
        self._progress = progress
        cores = numba.config.NUMBA_NUM_THREADS
        # One more than the cores, so that the last job does not run alone.
        self._threads = ThreadPoolExecutor(cores + (cores > 1), "motionwire")
        self._futures: list[Future[Any]] = []
        self._costs: list[float] = []
        self._spent: list[float] = []
        self._step, self._stopped = "starting", False

    def start(self, job: Callable[[Progress], Result], cost: float = 1.0) -> Future[Result]:
        """Start the costliest first."""
        number = len(self._costs)
        self._costs.append(cost)
        self._spent.append(0.0)

        def report(step: str, done: float) -> None:
            if self._stopped:
                raise CancelledError
            self._step, self._spent[number] = step, done * cost

        future = self._threads.submit(job, report)
        self._futures.append(future)
        return future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            waiting = set() if failure else set(self._futures)
            while waiting:
                finished, waiting = wait(waiting, REPORT_SECONDS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                self._progress(self._step, sum(self._spent) / sum(self._costs))
        finally:
            self._stopped = True
            self._threads.shutdown(wait=False, cancel_futures=True)  # a compilation cannot stop


def ahead(make: Callable[[int], Result], sizes: Iterable[int]) -> Iterator[Result]:
    """`make` of each size, in order. Another thread makes the next while this one is used."""
    with ThreadPoolExecutor(1, "motionwire") as thread:
        made = None
        for size in sizes:
            made, before = thread.submit(make, size), made
            if before:
                yield before.result()
        if made:
            yield made.result()


def in_order(jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """Run jobs on all cores, and give the results and the first error that a loop would.

    `jobs` is read on the caller's thread, and only a little ahead of the results.
    """
    cores = numba.config.NUMBA_NUM_THREADS
    threads = ThreadPoolExecutor(cores, "motionwire")
    pending, waiting = deque[Future[Result]](), iter(jobs)
    try:
        while True:
            try:
                job = next(waiting, None)
            except Exception:
                yield from (future.result() for future in pending)
                raise
            if job is None:
                break
            pending.append(threads.submit(job))
            if len(pending) > 2 * cores:  # so that one long job leaves no core idle
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
