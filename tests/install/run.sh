#!/usr/bin/env bash
# Uses an installed copy, outside the checkout, in every supported way.
# Usage: tests/install/run.sh [CHECK...], where a check is one of the functions below.
set -euo pipefail
cd "$(dirname "$0")/../.."
source tests/install/installed.sh
root=$PWD
consumer=$root/tests/install/consumer
articles=$root/examples/data/biochemists.csv

# Sets the array `flags` to what pkg-config says of the library.
ask() { read -ra flags <<<"$(pkg-config "$@" zicount)"; }

check_headers() {
    need_packages g++ clang
    local header strict=(-Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$prefix/include")
    for header in "$prefix"/include/zicount/*.h; do
        header=${header##*/}
        printf '#include <zicount/%s>\n' "$header" "$header" >alone.c
        gcc -std=c99 -Wstrict-prototypes "${strict[@]}" alone.c
        clang -std=c99 "${strict[@]}" alone.c
        g++ -x c++ -std=c++11 "${strict[@]}" alone.c
        [[ $header == zicount.h ]] || grep -qF "<zicount/$header>" "$prefix/include/zicount/zicount.h"
    done
}

# Exactly the declared functions are exported, each with a version.
check_symbols() {
    cc -E -P -I"$prefix/include" "$prefix/include/zicount/zicount.h" |
        grep -oE '\bzic_[a-z0-9_]+\(' | tr -d '(' | sort -u >declared
    nm -D --defined-only "$prefix/lib/libzicount.so" | grep -vE ' A ZICOUNT_[0-9.]+$' |
        sed -E 's/^[0-9a-f]+ T (zic_[a-z0-9_]+)@@ZICOUNT_[0-9.]+$/\1/' | sort >exported
    diff declared exported
    readelf -d "$prefix/lib/libzicount.so" | grep -F 'soname: [libzicount.so.1]' >/dev/null
}

check_shared() {
    need_packages g++
    ask --cflags --libs
    cc -std=c99 "$consumer/consumer.c" "${flags[@]}" -o from-c
    ./from-c "$articles"
    g++ -x c++ "$consumer/consumer.c" "${flags[@]}" -o from-c++
    ./from-c++ "$articles"
    # Neither the command nor a consumer needs anything from outside the prefix to be found.
    env -u LD_LIBRARY_PATH zicount fit "$articles" 'art ~ ment' >/dev/null
    PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --static --cflags --libs zicount >/dev/null
}

check_static() {
    ask --static --cflags --libs
    cc "$consumer/consumer.c" "${flags[@]/#-lzicount/-l:libzicount.a}" -o static
    env -u LD_LIBRARY_PATH ./static "$articles"
}

# A host that has loaded GSL offers its slow cblas_* first. Nothing of ours may bind to them.
check_blas() {
    ask --cflags --libs
    cc "$consumer/consumer.c" -Wl,--no-as-needed -lgsl -lgslcblas "${flags[@]}" -o after-gsl
    LD_BIND_NOW=1 LD_DEBUG=bindings ./after-gsl "$articles" 2>trace
    grep -E 'binding file \S*libzicount' trace >ours
    grep -E "to \S*libopenblas\S* .*\`dgemm_'" ours >/dev/null
    [[ $(grep -c libgslcblas ours) == 0 ]]
}

check_cmake() {
    need_packages cmake make
    cmake -S "$consumer" -B . -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
    cmake --build . >/dev/null
    ./consumer "$articles"
    ./from-package "$articles"
    env -u LD_LIBRARY_PATH ./from-archive "$articles"
}

# This check and the next see the last commit. They build without optimisation, to be quick.
check_subproject() {
    unset PKG_CONFIG_PATH LD_LIBRARY_PATH
    cp -r "$consumer"/. .
    mkdir subprojects
    printf '%s\n' '[wrap-git]' "url = file://$root" 'revision = HEAD' 'depth = 1' '[provide]' \
        'dependency_names = zicount' >subprojects/zicount.wrap
    configure build . --buildtype=plain --force-fallback-for=zicount
    ninja -C build consumer >/dev/null
    build/consumer "$articles"
    # This one is only configured: a default parent gets an optimised library, and static holds.
    configure debug . --force-fallback-for=zicount -Ddefault_library=static
    grep -E '"command": .*kernel\.c"' debug/compile_commands.json | grep -F -- -O2 >/dev/null
    grep -E '^build consumer: .*libzicount\.a' debug/build.ninja >/dev/null
}

check_dist() {
    git clone --quiet --depth 1 "file://$root" clone
    configure clone/build clone
    meson dist -C clone/build --no-tests --formats gztar >/dev/null
    tar xf clone/build/meson-dist/zicount-*.tar.gz
    rm -rf clone
    configure build zicount-*/ --buildtype=plain --prefix="$PWD/prefix" --libdir=lib \
        -Dtests=disabled -Dmpi=disabled
    meson install -C build >/dev/null
    export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/lib
    ask --cflags --libs
    cc "$consumer/consumer.c" "${flags[@]}" -o from-archive
    ./from-archive "$articles"
}

check_abi() {
    prefix=$prefix "$root/tests/install/abi.sh"
}

run_pytest() {
    PYTHONDONTWRITEBYTECODE=1 "$1" -m pytest -q -p no:cacheprovider "$root/tests/install/$2"
}

check_arguments() {
    need_packages python3-pytest
    run_pytest /usr/bin/python3 test_arguments.py
}

check_fortran() {
    need_packages python3-pytest gfortran
    run_pytest /usr/bin/python3 test_fortran.py
}

check_mpi() {
    need_packages python3-pytest libopenmpi-dev openmpi-bin
    run_pytest /usr/bin/python3 test_mpi.py
}

# The program caps its own address space, and fails unless it recovers the simulated coefficients.
check_stream() {
    ninja -C "$root/build-install" bench/bench_stream >/dev/null
    OPENBLAS_NUM_THREADS=1 "$root/build-install/bench/bench_stream" 100000000 500
}

(($# > 0)) || set -- headers symbols shared static blas cmake abi arguments fortran mpi \
    stream subproject dist
install_copy
for name in "$@"; do
    echo "== $name, after $SECONDS s"
    mkdir "$work/$name"
    (
        cd "$work/$name"
        "check_$name"
    )
done
