"""Prints the least CPU seconds of a fit from Python. Usage: timing.py DATA.csv arrays|frame"""
import sys
import time
import timeit

import numpy as np
import zicount

columns = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=(0, 3, 4, 5), unpack=True)
art, kid5, phd, ment = columns
x = np.column_stack([np.ones(len(art)), kid5, phd, ment])
if sys.argv[2] == "frame":
    import pyarrow

    frame = pyarrow.table({"art": art, "kid5": kid5, "phd": phd, "ment": ment})


def fit() -> zicount.Fit:
    if sys.argv[2] == "frame":
        return zicount.fit_frame(frame, "art ~ kid5 + phd + ment | ment")
    return zicount.fit_arrays(art, x, x[:, ::3])


print(min(timeit.repeat(fit, timer=time.thread_time, repeat=100, number=1)))
