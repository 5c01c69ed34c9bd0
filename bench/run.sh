#!/usr/bin/env bash
# Times every feature beside those of its peers that are installed, and prints Markdown tables.
# Usage: bench/run.sh [PART...], where the parts are the scripts in bench/parts.
set -euo pipefail
cd "$(dirname "$0")/.."
source examples/packages.sh

need_build_packages
need_packages libcmocka-dev time python3-numpy python3-pandas python3-statsmodels r-base-dev \
    r-cran-pscl r-cran-glmmtmb r-cran-mass r-cran-sandwich r-cran-jsonlite r-cran-posterior \
    r-cran-loo r-cran-data.table
[[ -f build/build.ninja ]] || configure build .
ninja -C build examples/zicount >&2
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

build/examples/zicount --version
sed -n 's/^model name.*: //p' /proc/cpuinfo | uniq -c
parts=("$@")
(($# > 0)) || mapfile -t parts < <(basename -s .sh bench/parts/*.sh)
for part in "${parts[@]}"; do
    printf '\n## %s\n\n' "$part"
    bash "bench/parts/$part.sh"
done
