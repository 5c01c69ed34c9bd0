#!/usr/bin/env bash
# Mixed models beside glmmTMB and GLMMadaptive, where installed; then growth with the rows.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
ninja -C build bench/bench_survey examples/zicount >&2

count='y ~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9 + x10' zero='x1 + x2 + x3 + x4'
levels='(1 | state) + (1 | community)'
survey="$count + $levels | $zero + $levels"

# Prints the least seconds of RUNS fits, and the log-likelihood.
ours() {
    for ((run = 0; run < $1; run++)); do
        build/examples/zicount fit "$2" "$3" --family zinb --method "$4" --threads 1 --json
    done | tr -d ',' | awk '
        $1 == "\"fit\":" && (least == "" || $2 < least) { least = $2 + 0 }
        $1 == "\"loglik\":" { loglik = $2 }
        END { print least, loglik }'
}

# A row for each method after the third argument.
row() {
    local peer method
    peer=$(Rscript bench/mixed_peers.R "$1" "$2" 2>/dev/null) || true
    for method in "${@:4}"; do
        echo "$1 $method $(ours 9 "$2" "$3" "$method") ${peer:-- -}"
    done | awk '{
        printf "| %s | %s | %.1f | %s | %s | %.4f | %s |\n", $1, $2, 1000 * $3,
            $5 == "-" ? "-" : sprintf("%.0f", 1000 * $5), $5 == "-" ? "-" : sprintf("%.0fx", $5 / $3),
            $4, $6 == "-" ? "-" : sprintf("%.4f", $6)
    }'
}

salamanders=examples/data/salamanders.csv
build/bench/bench_survey >"$folder/survey.csv"
echo '| Model | Method | zicount, ms | Peer, ms | Ratio | Log-likelihood | Peer log-likelihood |'
echo '|---|---|--:|--:|--:|--:|--:|'
row survey "$folder/survey.csv" "$survey" ep laplace
row sites "$salamanders" 'count ~ spp + mined + (1 | site) | spp + mined' laplace
row correlated "$salamanders" 'count ~ spp + mined + (1 |p| site) | mined + (1 |p| site)' quadrature

# Prints two cells: the CPU seconds and the peak megabytes of the whole command.
whole() {
    /usr/bin/time -f '%U %S %M' build/examples/zicount fit "$folder/survey.csv" "$1" --family zinb \
        --method "$2" --threads 1 2>&1 >/dev/null | awk '{ printf "%.2f | %.0f", $1 + $2, $3 / 1024 }'
}

printf '\n| Rows | Groups | Laplace, s | Peak, MB | Quadrature, s | Peak, MB |\n'
echo '|--:|--:|--:|--:|--:|--:|'
for rows in 10000 100000 1000000; do
    build/bench/bench_survey "$rows" $((rows / 10)) >"$folder/survey.csv"
    echo "| $rows | $((rows / 10)) | $(whole "$survey" laplace) |" \
        "$(whole "$count + (1 | community) | $zero" quadrature) |"
done
