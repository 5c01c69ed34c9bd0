"""Prints the least CPU seconds of a fit from Python. Usage: timing.py DATA.csv arrays|frame"""
import sys
import time
import timeit

import numpy as np
import pandas as pd
import zicount

frame = pd.read_csv(sys.argv[1])
art = frame["art"].to_numpy(float)
x = np.column_stack([np.ones(len(art)), frame[["kid5", "phd", "ment"]]])


def fit() -> zicount.Fit:
    if sys.argv[2] == "frame":
        return zicount.fit("art ~ kid5 + phd + ment | ment", frame)
    return zicount.fit_arrays(art, x, x[:, ::3])


print(min(timeit.repeat(fit, timer=time.thread_time, repeat=5 + 300000 // len(art), number=1)))
