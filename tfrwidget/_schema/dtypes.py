"""Facts about dtypes that NumPy alone cannot give."""

import numpy as np


def itemsize(dtype: str) -> int:
    return 2 if dtype == "bfloat16" else np.dtype(dtype).itemsize
