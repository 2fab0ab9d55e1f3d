"""A job process. It answers its parent's calls over its standard streams until they close."""

import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress

import psutil

from motionwire.api import Model
from motionwire.errors import MotionwireError
from motionwire_client.errors import LimitError, ProtocolError


def _end_with(parent: int) -> None:
    """In the middle of a job, the streams' closing would go unnoticed."""
    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


def main(niceness: int, parent: int) -> None:
    # A signal to the whole group is for the server, which finishes its jobs before it leaves.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(niceness)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not land among the answers
    models: dict[str, Model] = {}
    answer: tuple[object, Exception | None]
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        kept, added, version, job, arguments = pickle.load(sys.stdin.buffer)
        models = {name: model for name, model in (models | added).items() if name in kept}
        try:
            answer = job(*([models[version]] if version else []), *arguments), None
        except (MotionwireError, ProtocolError) as error:
            answer = None, error
        except MemoryError:
            answer = (
                None,
                LimitError("the job needs more memory than there is: send less at a time"),
            )
        except Exception:
            answer = None, RuntimeError(traceback.format_exc())
        pickle.dump(answer, answers)
        answers.flush()
        del arguments, answer


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), int(sys.argv[2]))
    except (BrokenPipeError, EOFError):
        os._exit(1)  # the server was killed
