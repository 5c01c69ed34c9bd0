#!/usr/bin/env bash
# Times spatial and space-time fits beside glmmTMB and TMB, on one thread. The Lyme counts and the
# TMB program are not bundled: ZICOUNT_SHARED names the folder with their data/ and peers/.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
data=${ZICOUNT_SHARED:-../shared}/data
tmb=$data/../peers/car_ar1_hurdle.R
if [[ ! -f $data/us_lyme_by_year.csv ]]; then
    echo "Skipped: the Lyme counts are not in $data."
    exit 0
fi
source bench/spatial/timing.sh

peer() {
    if [[ -f $2 ]] && Rscript -e "library($1)" >/dev/null 2>&1; then
        Rscript "${@:2}" | tail -n 1
    fi
}

heading
counties=$data/illinois_lyme.csv
formula='cases ~ I(elev_max4km_ft / 1000) + log(pop_per_sqmi) + exponential(lon, lat) | log(pop_per_sqmi)'
row 'Illinois exponential, Laplace' "$(ours "$counties" "$formula" --family zap)" \
    "$(peer glmmTMB bench/spatial/exponential.R "$counties")"

terms='elev_max4km_ft + pop_per_sqmi'
row 'Illinois, six SPDE models, INLA' "$(
    for model in 'zap 1' 'zip 1' "zap $terms" 'zanb 1' 'zinb 1' "zanb $terms"; do
        ours "$counties" "cases ~ $terms + matern(lon, lat) | ${model#* }" --family "${model%% *}" \
            --lonlat --largest-edge 45.09 --method inla
    done | awk '{ seconds += $2; most = $3 > most ? $3 : most } END { print 0, seconds, most }'
)"

panel=("$data/us_lyme_by_year.csv"
    'cases ~ I((year - 2009) / 10) + offset(log(pop2010)) + car(fips):ar1(year) | 1'
    --graph "$data/us_adjacency.csv")
baseline=$(peer TMB "$tmb" "$data/us_lyme_by_year.csv" "$data/us_adjacency.csv")
row 'US hurdle, Laplace' "$(ours "${panel[@]}" --family zap)" "$baseline"
row 'US hurdle, INLA' "$(ours "${panel[@]}" --family zap --method inla)" "$baseline"
row 'US ZIP, Laplace' "$(ours "${panel[@]}" --family zip)"
