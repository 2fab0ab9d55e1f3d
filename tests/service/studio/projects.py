"""Small projects of simulated motion, under real people's names unless they are said to be so."""

import tempfile
from dataclasses import replace
from pathlib import Path

from motionwire import simulate
from motionwire.formats.options import Upload
from motionwire.formats.tables import writing
from motionwire_service.jobs.inputs import Uploads
from motionwire_service.studio import adding, survey


def take(action="punch", seed=0, sensor="imu", **changes):
    """Two seconds of rest, 1.4 of the action, and two more of rest."""
    done = simulate.perform(sensor, [(None, 2), (action, 1.4), (None, 2)], seed=seed)
    return replace(done, **{"subject": "ana"} | changes)


def as_csv(recording):
    with tempfile.TemporaryDirectory() as folder:
        writing.write(path := Path(folder, "take.csv"), recording)
        return path.read_bytes()


def look(project):
    return survey.take(project, None)


def drop(project, files, person="ana", action=None, **reading):
    """`files` are bytes or recordings, by name."""
    uploads = [Upload(n, f if isinstance(f, bytes) else as_csv(f)) for n, f in files.items()]
    return adding.dropped(project, look(project).norm, Uploads(uploads, reading), person, action)


def files_below(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
