#!/usr/bin/env bash
# Runs the tests of threads under each of Debian's builds of OpenBLAS, with its own threads left on.
# The builds are unpacked into build/openblas, as installing one would change the system's default.
set -euo pipefail
cd "$(dirname "$0")/.."

tests=(test_hosts test_threads test_guest)
ninja -C build "${tests[@]/#/tests/}" >/dev/null
unset OPENBLAS_NUM_THREADS GOTO_NUM_THREADS OMP_NUM_THREADS
mkdir -p build/openblas
for kind in pthread openmp serial; do
    if ! compgen -G "build/openblas/usr/lib/*/openblas-$kind" >/dev/null; then
        (
            cd build/openblas
            apt-get download -qq "libopenblas0-$kind" 2>/dev/null ||
                { apt-get update -qq && apt-get download -qq "libopenblas0-$kind"; }
            dpkg -x "libopenblas0-$kind"_*.deb .
        )
    fi
    LD_LIBRARY_PATH=$(echo "$PWD"/build/openblas/usr/lib/*/"openblas-$kind")
    export LD_LIBRARY_PATH
    for name in "${tests[@]}"; do
        ldd "build/tests/$name" | grep -F "$LD_LIBRARY_PATH/libopenblas.so.0" >/dev/null
        echo "== $name under the $kind build"
        timeout 900 "build/tests/$name"
    done
done
