#!/usr/bin/env bash
# Tweedie, the gamma hurdle and the dispersed count families beside glmmTMB and mgcv.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
Rscript bench/further_families.R build/examples/zicount
