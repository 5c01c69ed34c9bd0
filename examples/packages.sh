# shellcheck shell=bash
# Sourced by the scripts that build on a fresh Debian or Ubuntu machine.

# Installs those of the named packages that are missing.
need_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "Not a Debian system; assuming the equivalents of: $*" >&2
        return
    fi
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
    need_packages gcc libc6-dev meson ninja-build pkg-config libopenblas-dev liblapacke-dev \
        libgsl-dev libsuitesparse-dev libqhull-dev libjansson-dev zlib1g-dev libreadstat-dev \
        libshp-dev gnuplot-nox
}

# Configures the build folder $1 of the checkout $2; further arguments go to meson.
configure() {
    local again=() output
    [[ ! -f $1/build.ninja ]] || again=(--reconfigure)
    output=$(meson setup "${again[@]}" "$@") || {
        echo "$output" >&2
        return 1
    }
}

# What the library needs from conda-forge, besides a compiler.
conda_build_packages=(openblas liblapacke gsl suitesparse qhull jansson zlib meson ninja pkg-config)
# shellcheck disable=SC2034
conda_wheel_packages=("${conda_build_packages[@]}" gcc_linux-64 sysroot_linux-64=2.28 python=3.13 pip
    meson-python auditwheel patchelf wheel)

# What the tests of the Python package need from PyPI.
# shellcheck disable=SC2034
python_test_packages=(anndata arviz duckdb geopandas matplotlib polars pyarrow pytest scikit-learn)

# Makes the environment $1 from the conda-forge packages that follow, unless it is there already.
conda_environment() {
    [[ -d $1/conda-meta ]] ||
        micromamba create -y -p "$(realpath -m "$1")" -c conda-forge "${@:2}" >/dev/null
}

# The compilers' activation scripts read unset variables.
activate_conda() {
    set +u
    eval "$(micromamba shell activate -s bash -p "$(realpath "$1")")"
    set -u
}
