#!/usr/bin/env bash
# Runs the full form of each study, with the peers on the same samples, and prints Markdown.
# Usage: tests/calibration/run.sh [STUDY...]. The status is 1 if a measure misses its target.
# glmmTMB fits the first GLMMTMB_SAMPLES of each design; the default is all of them.
set -euo pipefail
cd "$(dirname "$0")/../.."
source examples/packages.sh

need_packages r-cran-pscl r-cran-glmmtmb r-bioc-edger >&2
export OPENBLAS_NUM_THREADS=1
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

studies=("$@")
(($# > 0)) ||
    mapfile -t studies < <(sed -n "/^studies/,/^]/ s/^  '\(.*\)',/\1/p" tests/calibration/meson.build)
status=0
for study in "${studies[@]}"; do
    ninja -C build "tests/calibration/$study" >&2
    mkdir "$folder/$study"
    "build/tests/calibration/$study" --full --samples "$folder/$study" >"$folder/table.md" || status=1
    if [[ -f $folder/$study/questions.tsv ]]; then
        Rscript tests/calibration/peers.R "$folder/$study" "$folder/table.md" "${GLMMTMB_SAMPLES:-Inf}"
    else
        cat "$folder/table.md"
    fi | python3 tests/calibration/widen.py
    echo
done
exit "$status"
