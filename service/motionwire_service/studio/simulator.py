"""A simulated person who follows the prompts, and between rounds does the actions at random."""

import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import cast

import numpy as np

from motionwire import simulate, wording
from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.simulate.motions import MOTIONS
from motionwire_client.sources.base import Batch, Source, paced
from motionwire_service.studio.feed import Feed
from motionwire_service.studio.shapes import OTHER_MOTION, Prompt

BATCH_S = 0.04
REACTION_S, REST_S, SUSTAINED_S = 0.3, 2.5, 3.0


def sensor_named(name: str) -> simulate.Sensor:
    if name not in simulate.RATES:
        raise DataError(f"the simulator's sensor is imu or skeleton, not {name[:50]!r}")
    return cast(simulate.Sensor, name)


def check(actions: Iterable[str]) -> None:
    if unknown := [a for a in actions if a != OTHER_MOTION and a not in simulate.ACTIONS]:
        raise DataError(
            f"the simulator cannot do {wording.listed(unknown)}: "
            f"it knows {', '.join(simulate.ACTIONS)}"
        )


def connections(
    sensor: simulate.Sensor, actions: Callable[[], Sequence[str]], feed: Feed
) -> Generator[Source, None, None]:
    """`actions` gives those of the project."""
    like = simulate.perform(sensor, [(None, 1.0)])
    batches = paced(_batches(sensor, actions, feed), feed.wish.speed)
    yield Source(batches, like.channels, like.rate, like.units, like.layout)


def _batches(
    sensor: simulate.Sensor, actions: Callable[[], Sequence[str]], feed: Feed
) -> Iterator[Batch]:
    rate, rng = simulate.RATES[sensor], np.random.default_rng(0)
    step = max(1, round(rate * min(BATCH_S * feed.wish.speed, REACTION_S)))
    person = sent = 0
    at_rest: dict[int, Floats] = {}
    while True:
        if prompting := feed.prompting:
            person = zlib.crc32(prompting.subject.casefold().encode()) % 1000
        begun = _take(feed)
        if prompting:
            script = _answer(prompting.prompt, rng)
        else:
            known = [action for action in actions() if action in simulate.ACTIONS]
            action = str(rng.choice(known or simulate.ACTIONS))
            script = [(None, REACTION_S), _once(action, SUSTAINED_S, rng), (None, REST_S)]
        frames = simulate.perform(sensor, script, person, int(rng.integers(2**31))).frames
        # Each performance stands somewhere else, and the person must not jump between them.
        first_pose = frames[: round(REACTION_S * rate)].mean(axis=0)
        frames = frames + at_rest.setdefault(person, first_pose) - first_pose
        for first in range(0, len(frames), step):
            rows = frames[first : first + step]
            yield Batch(rows, (sent + np.arange(len(rows))) / rate)
            sent += len(rows)
            if _take(feed) != begun:
                break


def _take(feed: Feed) -> tuple[int, int] | None:
    """It changes as a round or a take begins. An action runs on into its rest."""
    prompting = feed.prompting
    return (id(prompting), prompting.prompt.begun) if prompting else None


def _answer(prompt: Prompt, rng: np.random.Generator) -> simulate.Script:
    if not prompt.acting:
        return [(None, REST_S)]
    time = max(REACTION_S, prompt.remaining - 2 * REACTION_S)
    if prompt.action:
        return [(None, REACTION_S), _once(prompt.action, time, rng), (None, time + REST_S)]
    third = max(REACTION_S, time / 3)
    return [(None, third), (simulate.UNKNOWN, 2 * third), (None, REST_S)]


def _once(action: str, longest: float, rng: np.random.Generator) -> tuple[str, float]:
    if action in simulate.SUSTAINED:
        return action, longest
    return action, min(longest, MOTIONS[action].seconds * rng.uniform(0.88, 1.12))
