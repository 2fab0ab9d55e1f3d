"""Matrix products for the kernels of training."""

import numpy as np
import scipy.linalg  # noqa: F401  (numba's BLAS: only a loaded one can have its threads limited)

from motionwire.arrays import Floats
from motionwire.compiled import kernel


@kernel
def multiply(left: Floats, right: Floats, out: Floats) -> None:
    np.dot(left, right, out)
