"""Train the image's demo models on simulated motion, which also compiles the kernels."""

import sys
from importlib import import_module
from pathlib import Path

import motionwire
from motionwire import simulate

recordings = {
    "imu": simulate.recordings("imu"),
    "skeleton": simulate.recordings("skeleton"),
    "clips": simulate.clips("imu"),
}
for name, each in recordings.items():
    folder = Path(sys.argv[1]) / name
    motionwire.train(each).save(folder)
    motionwire.load(folder).warm_up()
motionwire.load("repetitions").warm_up()

# A read-only root cannot keep bytecode later, and that of every module would be a large layer.
for module in "cli.main", "server", "jobs.worker", "jobs.tasks", "stores.redis", "stores.sqlite":
    import_module(f"motionwire_service.{module}")
