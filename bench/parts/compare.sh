#!/usr/bin/env bash
# Times comparison, stepwise selection and the bootstrap beside pscl, on one thread.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build bench/bench_analysis >&2

declare -A formulas=(
    [biochemists]='art ~ fem + mar + kid5 + phd + ment'
    [nmes]='visits ~ hospital + health + chronic + gender + school + insurance'
    [salamanders]='count ~ spp + mined + cover + DOP + Wtemp + DOY'
)

row() {
    local arguments=("$1" "examples/data/$2.csv" "${formulas[$2]}" "$3") peer='- -'
    if Rscript -e 'library(pscl)' >/dev/null 2>&1; then
        peer=$(Rscript bench/analysis.R "${arguments[@]}")
    fi
    echo "$1 $2 $3 $(build/bench/bench_analysis "${arguments[@]}") $peer" | awk '{
		printf "| %s | %s | %s | %.1f | %s | %s | %s | %s |\n", $1, $2, $3 ? $3 : "", 1000 * $4,
			$6 == "-" ? "-" : sprintf("%.0f", 1000 * $6), $6 == "-" ? "-" : sprintf("%.0fx", $6 / $4), $5, $7
	}'
}

echo '| Task | Data | Replicates | zicount, ms | pscl, ms | Ratio | Result | pscl result |'
echo '|---|---|--:|--:|--:|--:|--:|--:|'
for task in 'compare 0' 'compare 199' 'step 0' 'bootstrap 100'; do
    for data in biochemists nmes salamanders; do
        row "${task% *}" "$data" "${task#* }"
    done
done
