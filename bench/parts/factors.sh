#!/usr/bin/env bash
# Absorbed and plain factors beside fixest and glum. PYTHON names an interpreter that has glum.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build bench/bench_fit examples/zicount >&2
"${PYTHON:-/usr/bin/python3}" -B bench/factors.py build
