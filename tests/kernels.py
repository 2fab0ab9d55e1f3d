"""Call a kernel's step, which has no machine code of its own, from a test."""

from motionwire.compiled import lean_kernel


def runnable(step):
    return lean_kernel(step.py_func)
