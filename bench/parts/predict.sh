#!/usr/bin/env bash
# Times prediction, simulation, checks and saving beside pscl and glmmTMB, on one thread.
set -euo pipefail
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
ninja -C build bench/bench_predict bench/bench_survey examples/zicount >&2
root=$PWD
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

Rscript "$root/bench/predict.R" million.csv
head -n 2001 million.csv >small.csv
"$root/build/bench/bench_survey" 3000 280 37 1 >survey.csv
groups='(1 | state / community)'
mixed="y ~ $(echo x{1..10} | sed 's/ / + /g') + $groups | x1 + x2 + x3 + x4 + $groups"

# compare TITLE FITTED NEW FORMULA PEER-TASKS PACKAGE [TASK...]
compare() {
    : >peer
    if Rscript -e "library($6)" >/dev/null 2>&1; then
        Rscript "$root/bench/predict.R" "$2" "$3" "$5" >peer
    fi
    "$root/build/bench/bench_predict" "$2" "$3" "$4" auto "${@:7}" | awk -v title="$1" '
		FILENAME == "peer" { seconds[$1] = $2; peer[$1] = $3; next }
		{ printf "| %s | %s | %.4g | ", title, $1, 1000 * $2 }
		!($1 in peer) { print "| | |"; next }
		{ printf "%s | %.1f | %.1fx |\n", peer[$1], 1000 * seconds[$1], seconds[$1] / $2 }' peer -
}

echo '| Rows | Task | zicount, ms | Peer | Peer, ms | Ratio |'
echo '|---|---|--:|---|--:|--:|'
compare 1,000,000 small.csv million.csv 'y ~ .' fixed pscl
compare 2,000 small.csv small.csv 'y ~ .' errors glmmTMB mean_se
compare '3,000, mixed' survey.csv survey.csv "$mixed" mixed glmmTMB

# processor_seconds TITLE COMMAND...
processor_seconds() {
    /usr/bin/time -f '%U %S' -o used "${@:2}" >output
    awk -v title="$1" '{ printf "| %s | %.2f |\n", title, $1 + $2 }' used
}

zicount=$root/build/examples/zicount
"$zicount" fit small.csv 'y ~ .' --save model.json >/dev/null
printf '\n| A million rows, from file to file | Seconds |\n|---|--:|\n'
for command in predict simulate residuals margins check; do
    processor_seconds "zicount $command" "$zicount" "$command" model.json million.csv --threads 1
done
processor_seconds 'zicount fit' "$zicount" fit million.csv 'y ~ .' --threads 1
processor_seconds 'zicount fit --test-distribution' \
    "$zicount" fit million.csv 'y ~ .' --test-distribution --threads 1
if [[ -f small.csv.rds ]]; then
    processor_seconds 'R: fread, pscl, fwrite' \
        Rscript "$root/bench/predict.R" small.csv million.csv script
fi
