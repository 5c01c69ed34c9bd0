#!/usr/bin/env bash
# Reading files beside data.table and pandas, and building designs beside R's model.matrix.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
source examples/packages.sh
need_packages r-cran-data.table python3-pandas
ninja -C build bench/bench_data >&2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
Rscript bench/data.R build/bench/bench_data "$folder"
