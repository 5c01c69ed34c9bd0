#!/usr/bin/env bash
# run.sh [SECONDS]: fuzzes the readers of tables and formulas under ASan and UBSan, for 15 s each by default.
# The corpus, and any input that fails, stay in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
source examples/packages.sh
need_packages clang libclang-rt-dev libjansson-dev zlib1g-dev liblapacke-dev libopenblas-dev

root=$PWD
flags=(-std=gnu11 -D_GNU_SOURCE '-DZICOUNT_VERSION=""' -g -O1 -fno-sanitize-recover=all
    -I"$root/include" -I"$root/lib")
mkdir -p build-fuzz
cd build-fuzz
rm -f ./*.o
clang "${flags[@]}" -fsanitize=fuzzer-no-link,address,undefined -c "$root"/lib/data/*.c \
    "$root"/lib/data/*/*.c "$root"/lib/base/{error,json,pool,text}.c \
    "$root"/lib/geometry/{columns,graph,graph_table,saved}.c \
    "$root"/lib/linalg/{blas_guard,dense,null_space,sparse}.c

for target in csv formula; do
    clang "${flags[@]}" -fsanitize=fuzzer,address,undefined "$root/tests/fuzz/$target.c" ./*.o \
        -ljansson -lz -llapacke -lopenblas -lm -o "$target"
    mkdir -p "$target-corpus"
    seed=0
    while IFS= read -r line; do
        seed=$((seed + 1))
        printf '%b' "$line" >"$target-corpus/seed-$seed"
    done <"$root/tests/fuzz/$target.seeds"
    "./$target" -seed=1 -max_total_time="${1:-15}" -max_len=512 -timeout=20 -verbosity=0 \
        -print_funcs=0 -print_final_stats=1 "$target-corpus" 2>&1 | grep -av " # Uses: "
done
