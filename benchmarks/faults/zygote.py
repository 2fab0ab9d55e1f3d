"""A process with Motionwire imported and its kernels loaded, which forks servers on request.

Its arguments are the models to load. It runs on whichever release `PYTHONPATH` names. Requests and
answers are lines of JSON on its standard streams.
"""

import gc
import json
import os
import sys

import motionwire
import motionwire_service.server  # noqa: F401
from motionwire_service.cli.main import main


def become_server(arguments, folder, env, log):
    os.setpgid(0, 0)
    os.chdir(folder)
    os.environ.update(env)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    sys.argv[1:] = arguments
    main()


def answer_requests():
    for request in map(json.loads, sys.stdin):
        if "poll" in request:
            pid, status = os.waitpid(request["poll"], os.WNOHANG)
            answer = os.waitstatus_to_exitcode(status) if pid else None
        elif not (answer := os.fork()):
            return become_server(**request)
        print(json.dumps(answer), flush=True)
    return None


async def already_compiled(*_):
    """In place of the interpreter that each server would start to compile the built-in model."""


if __name__ == "__main__":
    for model in sys.argv[1:]:
        motionwire.load(model).warm_up()
    if "repetitions" in sys.argv:
        from motionwire_service.jobs.processes import Jobs

        Jobs.compile = already_compiled
    gc.freeze()
    answer_requests()
