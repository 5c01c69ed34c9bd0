"""Prints the least CPU seconds of a fit from Python. Usage: timing.py DATA.csv arrays|frame"""
import sys
import time
import timeit

import numpy as np
import zicount

data = np.genfromtxt(sys.argv[1], delimiter=",", names=True)
x = np.column_stack([np.ones(len(data)), data["kid5"], data["phd"], data["ment"]])
if sys.argv[2] == "frame":
    import pyarrow

    frame = pyarrow.table({name: data[name] for name in ("art", "kid5", "phd", "ment")})


def fit() -> zicount.Fit:
    if sys.argv[2] == "frame":
        return zicount.fit_frame(frame, "art ~ kid5 + phd + ment | ment")
    return zicount.fit_arrays(data["art"], x, x[:, ::3])


print(min(timeit.repeat(fit, timer=time.thread_time, repeat=100, number=1)))
