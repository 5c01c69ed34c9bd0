#!/usr/bin/env bash
# Draws the manual's figures again, with the command in build/.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/build/examples:$PATH
model=$(mktemp)
trap 'rm "$model"' EXIT
exec >/dev/null

students=examples/data/biochemists.csv
zicount fit $students 'art ~ fem + kid5 + ment | ment' --save "$model" --plot docs/figures/fit.svg
zicount check "$model" $students --along ment --plot docs/figures/check.png
zicount curves "$model" $students --variable ment --plot docs/figures/curves.png

people=examples/data/nmes.csv
zicount compare $people 'visits ~ hospital + health + chronic + gender + school + insurance' \
    --plot docs/figures/compare.png
zicount fit $people 'visits ~ insurance + s(school) + s(chronic, k = 5)' --save "$model"
zicount curves "$model" $people --variable chronic --plot docs/figures/smooth.png

ticks=examples/data/ticks.csv
zicount fit $ticks 'ticks ~ factor(year) + s(height) + (1 | location/brood)' --family nb \
    --save "$model"
zicount curves "$model" $ticks --plot docs/figures/ticks.png
