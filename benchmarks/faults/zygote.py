"""A process with Motionwire imported and its kernels loaded, which forks servers on request.

It uses only what every release has, so it runs on whichever `PYTHONPATH` names. Requests and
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


if __name__ == "__main__":
    motionwire.load(sys.argv[1]).warm_up()
    gc.freeze()
    answer_requests()
