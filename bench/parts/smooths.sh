#!/usr/bin/env bash
# Times models with smooths beside mgcv and glmmTMB, on one thread.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build examples/zicount >&2
Rscript bench/smooths.R build/examples/zicount bam ziplss glmmTMB rows
