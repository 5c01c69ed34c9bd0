#!/usr/bin/env bash
# The sampler beside brms's program on CmdStan. It needs CMDSTAN set, and R with brms. Stan's runs
# take about ten minutes, and are kept in STAN_RUNS for the next time.
set -euo pipefail

runs=${STAN_RUNS:-build/stan}
if [[ -z ${CMDSTAN:-} ]] || ! Rscript -e 'stopifnot(nzchar(system.file(package = "brms")))'; then
    echo "Skipped: set CMDSTAN to a CmdStan folder, and install R's brms."
    exit 0
fi
export OPENBLAS_NUM_THREADS=1
ninja -C build examples/zicount >&2
mkdir -p "$runs"
Rscript bench/nuts/stan.R "$runs" >&2
Rscript bench/nuts/compare.R "$runs" build/examples/zicount
