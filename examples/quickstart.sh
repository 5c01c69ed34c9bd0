#!/usr/bin/env bash
# Builds libzicount and fits a zero-inflated negative binomial model.
# Usage: examples/quickstart.sh [DATA.csv FORMULA [options of zicount fit]]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=examples/packages.sh
source "$root/examples/packages.sh"

if (($# == 1)); then
    echo "usage: $0 [DATA.csv FORMULA [options of zicount fit]]" >&2
    exit 2
fi
need_build_packages
[[ -f $root/build/build.ninja ]] || configure "$root/build" "$root"
ninja -C "$root/build" examples/zicount >&2

zicount=$root/build/examples/zicount
"$zicount" --version >&2
if (($# == 0)); then
    printf '\nArticles by 915 biochemistry students (Long 1990, from the R package pscl)\n\n'
    set -- "$root/examples/data/biochemists.csv" 'art ~ fem + mar + kid5 + phd + ment | ment'
fi
exec "$zicount" fit "$@"
