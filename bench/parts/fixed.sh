#!/usr/bin/env bash
# The six fixed-effect models at three sizes. Arguments name the peers; the default is all.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build bench/bench_fit >&2
/usr/bin/python3 -B bench/fixed.py build "$@"
