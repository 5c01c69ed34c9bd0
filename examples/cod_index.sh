#!/usr/bin/env bash
# An index of Pacific cod in Queen Charlotte Sound, from a trawl survey of nine years: a Tweedie model
# with a smooth of depth, a lasting field and a field for each year.
#
# Usage: examples/cod_index.sh [FOLDER], which receives the model, the index and a map.
set -euo pipefail
here=$(dirname "$0")
zicount=${ZICOUNT:-$here/../build/examples/zicount}
out=${1:-.}

"$zicount" fit "$here/data/pcod.csv" \
    'density ~ 0 + factor(year) + s(log(depth)) + matern(X, Y) + matern(X, Y):iid(year)' \
    --family tweedie --save "$out/cod.json"
"$zicount" total "$out/cod.json" "$here/data/pcod_grid.csv" --by year --area area |
    tee "$out/cod_index.csv"
"$zicount" map "$out/cod.json" --plot "$out/cod.svg" >"$out/cod_field.csv"
