#!/usr/bin/env bash
# Links, weights, dispersion regression, boundaries and wide factors; then threads and memory.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build bench/bench_fit examples/zicount >&2
/usr/bin/python3 -B bench/corners.py build
