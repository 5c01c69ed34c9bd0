#!/usr/bin/env bash
# run.sh [SECONDS]: fuzzes each parser under ASan and UBSan, for 15 s each by default.
# The corpus, and any input that fails, stay in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
source examples/packages.sh
need_packages clang libclang-rt-dev
need_build_packages
[[ -f build/build.ninja ]] || configure build .
ninja -C build lib/libzicount.a >/dev/null

# The readers are instrumented, and the rest of the library comes from the usual build.
root=$PWD
flags=(-std=gnu11 -D_GNU_SOURCE '-DZICOUNT_VERSION=""' -g -O1 -fno-sanitize-recover=all
    -I"$root/include" -I"$root/lib")
read -ra libraries < <(PKG_CONFIG_PATH=build/meson-uninstalled pkg-config --static --libs-only-l \
    zicount | sed 's/-lzicount//')
mkdir -p build-fuzz
rm -f build-fuzz/*.o
for source in lib/data/*.c lib/data/*/*.c lib/request/*.c lib/base/{error,json,pool,text}.c \
    lib/analysis/{batch/count_*,tests/hypothesis}.c lib/model/bayes_options.c \
    lib/predict/{strata,treatment}.c \
    lib/geometry/{area_files,columns,graph,graph_table,outlines,plane}.c; do
    clang "${flags[@]}" -fsanitize=fuzzer-no-link,address,undefined -c "$source" \
        -o "build-fuzz/${source//\//-}.o"
done
cd build-fuzz

for target in areas counts csv formula request; do
    clang "${flags[@]}" -fsanitize=fuzzer,address,undefined "$root/tests/fuzz/$target.c" ./*.o \
        "$root/build/lib/libzicount.a" "${libraries[@]}" -o "$target"
    mkdir -p "$target-corpus"
    seed=0
    while IFS= read -r line; do
        seed=$((seed + 1))
        printf '%b' "$line" >"$target-corpus/seed-$seed"
    done <"$root/tests/fuzz/$target.seeds"
    "./$target" -seed=1 -max_total_time="${1:-15}" -max_len=512 -timeout=20 -verbosity=0 \
        -print_funcs=0 -print_final_stats=1 "$target-corpus" 2>&1 | grep -av " # Uses: "
done
