#!/usr/bin/env bash
# Crossed intercepts of many levels, beside GPBoost; then many coefficients, responses or areas.
set -euo pipefail
source examples/packages.sh
need_packages python3-venv
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
/usr/bin/python3 -m venv "$folder"
"$folder/bin/pip" install --quiet gpboost pandas >&2
"$folder/bin/python" bench/large_mixed.py 3000 10000 30000 100000
