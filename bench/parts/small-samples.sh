#!/usr/bin/env bash
# How often each program reaches the best maximum in simulated small samples.
# Usage: small-samples.sh [SAMPLES [SEED]]
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
ninja -C build examples/zicount >&2
Rscript bench/small_samples.R "$folder" "${1:-1000}" "${2:-2027}"
/usr/bin/python3 -B bench/small_samples.py build/examples/zicount "$folder"
