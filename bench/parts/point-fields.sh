#!/usr/bin/env bash
# Fields over points beside whichever are installed of R's sdmTMB, Python's GPBoost, and CmdStan, in
# the folder CMDSTAN. The peers take five minutes, and are kept in PEER_RUNS for the next time.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
source bench/spatial/timing.sh
runs=${PEER_RUNS:-build/point-fields}
mkdir -p "$runs"
Rscript bench/spatial/simulate.R "$runs"

# Prints what a peer's command printed, now or before, or nothing if the command fails.
kept() {
    local file=$runs/$1.peer
    [[ -s $file ]] || "${@:2}" >"$file" || : >"$file"
    cat "$file"
}

heading
cod=$(kept cod Rscript bench/spatial/sdmtmb.R cod "$runs")
fields='matern(X, Y) + matern(X, Y):iid(year)'
row 'Cod, on the same mesh' "$(ours examples/data/pcod.csv \
    "density ~ 0 + factor(year) + log(depth) + I(log(depth)^2) + $fields" --family tweedie \
    --vertices tests/data/pcod-vertices.csv --triangles tests/data/pcod-triangles.csv \
    --save "$runs/cod.json")" "$(head -n 1 <<<"$cod")"
if [[ -n $cod ]]; then
    row 'Its index' "$(timed total "$runs/cod.json" "$runs/grid.csv" --by year --area area)" \
        "$(tail -n 1 <<<"$cod")"
fi

row 'ZINB on 10,000 places' \
    "$(ours "$runs/places.csv" 'y ~ x + matern(u, v) | 1' --family zinb --save "$runs/places.json")" \
    "$(kept places python3 bench/spatial/vecchia.py "$runs/places.csv")"

on_mesh=$(ours "$runs/years.csv" 'y ~ x + matern(u, v, mesh = TRUE):ar1(year)' --family poisson \
    --save "$runs/years.json")
years=$(kept years Rscript bench/spatial/sdmtmb.R years "$runs")
row '1,000 places by 10 years, on the same mesh' "$on_mesh" "$years"
row 'The same, by default' \
    "$(ours "$runs/years.csv" 'y ~ x + matern(u, v):ar1(year)' --family poisson)" "$years"

build/examples/zicount predict "$runs/places.json" "$runs/new_places.csv" --add count_mean \
    --intervals --keep truth | Rscript -e '
        rows <- read.csv("stdin")
        covered <- with(rows, count_mean_lower < truth & truth < count_mean_upper)
        cat(sprintf("\nThe ZINB covers the mean at %.1f%% of new places.\n\n", 100 * mean(covered)))'

counties=${ZICOUNT_SHARED:-../shared}/data/illinois_lyme.csv
if [[ -n ${CMDSTAN:-} && -f $counties ]]; then
    Rscript bench/spatial/stan_speed.R "$counties" "$runs"
fi
