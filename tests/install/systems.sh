#!/usr/bin/env bash
# Builds the checkout for other systems than Debian 12 on x86-64, and runs the quick tests there.
# Usage: tests/install/systems.sh [oldest] [conda] [wheel] [musl] [aarch64]
# Needs micromamba. Each system stays in build/systems, so that a second run is quick.
set -euo pipefail
cd "$(dirname "$0")/../.."
source examples/packages.sh
root=$PWD
need_packages ccache locales python3-pytest python3-venv gnuplot-nox meson ninja-build pkg-config
export OPENBLAS_NUM_THREADS=1

# Tests the library in ./build; the arguments go to meson.
test_library() {
    configure build "$root" -Dtests=enabled -Dmpi=disabled "$@"
    # `meson test` would build the slow tests too.
    meson introspect build --tests |
        /usr/bin/python3 -c 'import json, sys
print(*("tests/" + t["name"] for t in json.load(sys.stdin) if "zicount:quick" in t["suite"]))' |
        xargs ninja -C build -k 0 examples/zicount >build.log || { grep -v '^\[' build.log && false; }
    # Emulation takes up to a hundred times as long.
    meson test -C build --no-rebuild --suite quick --print-errorlogs --timeout-multiplier 4
}

test_command() {
    export ZICOUNT=$PWD/build/examples/zicount
    (cd "$root" && /usr/bin/python3 -m pytest -q -p no:cacheprovider tests/cli)
}

# The least version of everything, with RHEL 8's compiler. The programs run on glibc 2.28 itself.
check_oldest() {
    conda_environment env sysroot_linux-64=2.28 gcc_impl_linux-64=8.5 openblas=0.3.15 liblapacke \
        gsl=2.6 suitesparse=5.6 qhull=2020.2 jansson zlib cmocka readstat shapelib
    ln -sfn . env/include/suitesparse # where distributions, and SuiteSparse 7, put its headers
    [[ -d venv ]] || { /usr/bin/python3 -m venv venv && venv/bin/pip install --quiet meson==0.63.0; }
    local glibc=$PWD/env/x86_64-conda-linux-gnu/sysroot/lib64
    PATH=$PWD/venv/bin:$PATH PKG_CONFIG_LIBDIR=$PWD/env/lib/pkgconfig \
        CC="ccache $PWD/env/bin/x86_64-conda-linux-gnu-gcc" CPPFLAGS="-isystem $PWD/env/include" \
        LDFLAGS="-L$PWD/env/lib -Wl,--disable-new-dtags,-rpath,$glibc:$PWD/env/lib \
            -Wl,-rpath-link,$PWD/env/lib,--dynamic-linker,$glibc/ld-2.28.so" \
        test_library -Doptimization=1
    test_command
}

# The newest of everything, as an activated environment sets it up. There is no lapacke.pc.
check_conda() {
    conda_environment env "${conda_wheel_packages[@]}" cmocka readstat shapelib
    activate_conda env
    CC="ccache $CC" test_library
    test_command
}

# The wheel, in a bare virtual environment, and then on glibc 2.28 itself. It is built beside the
# last check, whose objects ccache then has.
check_wheel() {
    local conda=$root/build/systems/conda
    conda_environment "$conda/env" "${conda_wheel_packages[@]}" cmocka readstat shapelib
    rm -rf "$conda/dist" venv
    "$root/examples/ffi/python/wheel.sh" "$conda"
    conda_environment env python=3.13 libstdcxx sysroot_linux-64=2.28
    env/bin/python -m venv venv
    venv/bin/pip install --quiet --no-compile --only-binary :all: "$conda"/dist/*.whl
    local example=("$root"/examples/{ffi/python/example.py,data/biochemists.csv})
    local glibc=$PWD/env/x86_64-conda-linux-gnu/sysroot/lib64
    venv/bin/python "${example[@]}"
    "$glibc/ld-2.28.so" --library-path "$glibc:$PWD/env/lib" venv/bin/python "${example[@]}"
    venv/bin/pip install --quiet --no-compile "${python_test_packages[@]}"
    venv/bin/python -B -m pytest -q -p no:cacheprovider "$root"/tests/install/test_{python,arrow}.py
}

# Runs apt-get with lists of its own in ./apt, which leaves the system's as they are.
private_apt() {
    mkdir -p apt/lists/partial apt/archives/partial && touch apt/status
    apt-get -qq -o "Dir::State=$PWD/apt" -o "Dir::State::Status=$PWD/apt/status" \
        -o "Dir::Cache=$PWD/apt" -o APT::Sandbox::User="$(id -un)" \
        -o Dir::Etc::SourceParts="$PWD/apt/sources" -o Dir::Etc::SourceList=/dev/null "$@"
}

# Lists this system's own Debian archive, with the given types of package.
list_debian() {
    mkdir -p apt/sources
    sed "s/^Types:.*/Types: $1/" /etc/apt/sources.list.d/debian.sources >apt/sources/debian.sources
}

# The processor is emulated, and the libraries are Debian's for arm64.
check_aarch64() {
    need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    if [[ ! -d sysroot ]]; then
        local arm64=(-o APT::Architecture=arm64 -o APT::Architectures=arm64) package
        list_debian deb
        private_apt "${arm64[@]}" update
        private_apt "${arm64[@]}" install -y --download-only --no-install-recommends libc6-dev \
            lib{openblas,lapacke,gsl,suitesparse,qhull,jansson,readstat,shp,cmocka}-dev zlib1g-dev
        for package in apt/archives/lib*.deb apt/archives/{zlib,linux-libc}*.deb; do
            dpkg -x "$package" sysroot
        done
    fi
    local sysroot=$PWD/sysroot
    local lib=$sysroot/usr/lib/aarch64-linux-gnu
    local libraries=$lib/openblas-pthread:$lib:$sysroot/lib/aarch64-linux-gnu
    cat >cross.ini <<INI
[binaries]
c = ['ccache', 'aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-cpu', 'neoverse-n1', '-L', '$sysroot', '-E', 'LD_LIBRARY_PATH=$libraries']
[built-in options]
c_link_args = ['-Wl,-rpath-link,$libraries']
[properties]
sys_root = '$sysroot'
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
INI
    unset OPENBLAS_CORETYPE # names an x86 kernel
    PKG_CONFIG_LIBDIR=$lib/pkgconfig:$lib/openblas-pthread/pkgconfig \
        test_library --cross-file cross.ini -Dwerror=true
    echo "NEON multiply-adds in the vector code:"
    aarch64-linux-gnu-objdump -d build/lib/libbaseline.a.p/*.o | grep -c 'fmla.*\.2d'
}

check_musl() {
    need_packages musl-tools dpkg-dev cmake make
    if [[ ! -f prefix/complete ]]; then
        list_debian deb-src
        private_apt update
        private_apt source gsl suitesparse qhull jansson zlib cmocka readstat shapelib >/dev/null
        "$root/tests/install/musl_dependencies.sh" "$PWD/prefix" >dependencies.log
        touch prefix/complete
    fi
    PKG_CONFIG_LIBDIR=$PWD/prefix/lib/pkgconfig CC="ccache musl-gcc" \
        CPPFLAGS="-isystem $PWD/prefix/include" \
        LDFLAGS="-L$PWD/prefix/lib -Wl,-rpath,$PWD/prefix/lib" \
        test_library -Doptimization=1 -Dwerror=true
    test_command
}

(($# > 0)) || set -- oldest conda wheel musl aarch64
for name in "$@"; do
    echo "== $name, after $SECONDS s"
    mkdir -p "build/systems/$name"
    (
        cd "build/systems/$name"
        "check_$name"
    )
done
