#!/usr/bin/env bash
# Fails on any change to the ABI but an addition. With --rewrite, records the present ABI as the
# baseline instead.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/install/installed.sh
need_packages abigail-tools
[[ -v prefix ]] || install_copy
headers=$prefix/include/zicount
baseline=tests/install/baseline
work=$(dirname "$prefix")

abidw --exported-interfaces-only --no-architecture --no-corpus-path --no-comp-dir-path \
    --no-show-locs --no-elf-needed --type-id-style hash \
    "$prefix/lib/libzicount.so" >"$work/functions.abi"

# Enumerations cross the ABI as integers, so abidiff cannot see their values.
{
    printf '#include <stdio.h>\n#include <zicount/zicount.h>\nint main(void) {\n'
    cc -E -P -I"$prefix/include" "$headers/zicount.h" | grep -oE '\bZIC_[A-Z0-9_]+' |
        LC_ALL=C sort -u | sed 's/.*/printf("& %d\\n", &);/'
    echo '}'
} | cc -x c -I"$prefix/include" - -o "$work/constants"
"$work/constants" >"$work/constants.txt"

if [[ ${1-} == --rewrite ]]; then
    mkdir -p "$baseline"
    cp "$work/functions.abi" "$work/constants.txt" "$baseline"
    exit
fi

# abidiff calls only a removal incompatible, so any status but 0 counts.
compare() { abidiff --no-added-syms --no-default-suppression "$1" "$work/functions.abi"; }
compare "$baseline/functions.abi"
if grep -vxFf "$work/constants.txt" "$baseline/constants.txt"; then
    echo "These constants of the baseline have changed or gone." >&2
    exit 1
fi

# The check itself must notice a wider argument.
sed "s/name='int' size-in-bits='32'/name='long long int' size-in-bits='64'/" \
    "$baseline/functions.abi" >"$work/altered.abi"
if compare "$work/altered.abi" >/dev/null; then
    echo "abidiff does not notice a changed type." >&2
    exit 1
fi
