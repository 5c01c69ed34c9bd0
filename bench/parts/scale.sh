#!/usr/bin/env bash
# Times 20,000 responses beside a pscl loop over the first 200 of them, and a streamed fit of
# 100 million rows in 500 MB of address space. Everything runs on one thread.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build bench/bench_responses bench/bench_stream >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
responses=20000 sample=200

echo '| Zero part | Penalty | Seconds | ms each | pscl, ms each | Ratio | On a boundary |' \
    'Not converged | Higher, lower than pscl | Mean lead |'
echo '|---|---|--:|--:|--:|--:|--:|--:|--:|--:|'
for columns in 6 1; do
    for penalty in -1 0; do
        build/bench/bench_responses $sample $columns $penalty none "$work/$penalty.csv" >/dev/null
    done
    peer=()
    if Rscript -e 'library(pscl)' >/dev/null 2>&1; then
        mapfile -t peer < <(Rscript bench/responses.R $columns "$work"/{-1,0}.csv)
    fi
    for penalty in -1 0; do
        echo "$(build/bench/bench_responses $responses $columns $penalty none)" \
            "${peer[penalty + 1]:-- - - -}" |
            awk -v n=$responses -v columns=$columns -v penalty=$penalty '{
                printf "| %s | %s | %.1f | %.2f | %.0f | %.0fx | %.0f%% | %d | %s, %s | %s |\n",
                    (columns > 1 ? "5 covariates" : "intercept"), (penalty < 0 ? "default" : penalty),
                    $1, 1000 * $1 / n, 1000 * $7, $7 * n / $1, 100 * $3 / n, $4, $8, $9, $10
            }'
    done
done

printf '\n| Zero part | Test | Seconds | p < 0.05 | p < 0.001 |\n|---|---|--:|--:|--:|\n'
for columns in 6 1; do
    for test in wald ratio; do
        build/bench/bench_responses $responses $columns -1 $test |
            awk -v columns=$columns -v test=$test '{
                printf "| %s | %s | %.1f | %s | %s |\n", (columns > 1 ? "5 covariates" : "intercept"),
                    test, $1, $5, $6
            }'
    done
done

printf '\n| Rows | Seconds | In the callback | Passes | Peak memory, MB | Largest error, SE |\n'
echo '|--:|--:|--:|--:|--:|--:|'
for rows in 1000000 10000000 100000000; do
    figures=$(build/bench/bench_stream $rows 500)
    echo "| $rows | ${figures// / | } |"
done
