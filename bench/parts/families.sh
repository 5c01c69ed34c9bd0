#!/usr/bin/env bash
# Each family's fit beside ZINB's, the row kernel, and the array functions beside R's.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build bench/bench_families bench/bench_kernel bench/bench_distribution >&2
build/bench/bench_families

printf '\n| Family | Zeros | Link | Zero rows | Positive rows |\n|---|---|---|---|---|\n'
for family in poisson nb nb1 binomial nb-shanker poisson-shanker; do
    build/bench/bench_kernel "$family"
done
for link in probit cloglog cauchit; do
    build/bench/bench_kernel nb "$link"
done
for isa in avx2 baseline; do
    printf '\n| Family (%s) | Zeros | Link | Zero rows | Positive rows |\n|---|---|---|---|---|\n' "$isa"
    ZICOUNT_ISA=$isa build/bench/bench_kernel poisson logit
    ZICOUNT_ISA=$isa build/bench/bench_kernel nb logit
done

echo
if command -v Rscript >/dev/null; then
    build/bench/bench_distribution | Rscript bench/distribution.R
else
    build/bench/bench_distribution
fi
