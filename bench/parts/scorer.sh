#!/usr/bin/env bash
# Times a scorer, in microseconds a row.
set -euo pipefail
ninja -C build bench/bench_scorer >&2
build/bench/bench_scorer
