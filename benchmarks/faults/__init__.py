"""Break servers, stores, connections and models under real clients, and check what each ends with.

python -m benchmarks.faults [--faults 1000] [--rigs 5] [--seed 0] [--stores ...] [--release DIR]

The faults come in rounds, each on a new store with two servers and its own clients. With --release,
a checkout of the last release, each round begins on that and is upgraded. The seed fixes the
faults, their order and each client's motion. Where a fault meets a session is up to the scheduler.
Linux only.
"""
