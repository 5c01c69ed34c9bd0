#!/usr/bin/env bash
# Reading files beside data.table, pandas and libcsv, and building designs beside R's model.matrix.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
source examples/packages.sh
need_packages r-cran-data.table python3-pandas libcsv-dev
ninja -C build bench/bench_data >&2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cc -O2 -Iinclude bench/libcsv/split.c -lcsv -lm -o "$folder/split"
Rscript bench/data.R build/bench/bench_data "$folder"
