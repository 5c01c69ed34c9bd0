#!/usr/bin/env bash
# Builds a manylinux_2_28 wheel that carries every library it needs, and serves any Python version.
# Usage: examples/ffi/python/wheel.sh [FOLDER], which writes FOLDER/dist; the default is build/wheel.
# The compiler, glibc 2.28's headers and the libraries come from conda-forge, by micromamba.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../../..")
folder=$(realpath -m "${1:-$root/build/wheel}")
cd "$root"
source examples/packages.sh
mkdir -p "$folder/dist"
cd "$folder"
rm -rf plain repaired unpacked

conda_environment env "${conda_wheel_packages[@]}"
activate_conda env
CC="$(command -v ccache || true) $CC" python -m pip wheel --quiet --no-deps --no-build-isolation \
    -Cbuild-dir="$PWD/objects" -w plain "$root"
LD_LIBRARY_PATH=$CONDA_PREFIX/lib auditwheel repair --plat "manylinux_2_28_$(uname -m)" \
    --only-plat -w repaired plain/*.whl 2>repair.log || { cat repair.log && false; }

python -m wheel unpack -d unpacked repaired/*.whl
python "$root/examples/ffi/python/licences.py" "$CONDA_PREFIX" unpacked/*
# ctypes loads the library, which so does not depend on Python's ABI.
sed -i 's/^Tag: [^-]*-[^-]*-/Tag: py3-none-/' unpacked/*/*.dist-info/WHEEL
python -m wheel pack -d dist unpacked/*
auditwheel show dist/zicount-*-py3-none-*.whl
