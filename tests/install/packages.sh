#!/usr/bin/env bash
# Installs the Python and R packages of the last commit outside the checkout, and tests them.
# Usage: tests/install/packages.sh [python] [r]
set -euo pipefail
cd "$(dirname "$0")/../.."
source examples/packages.sh
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
need_build_packages
need_packages ccache git
export OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1

check_python() {
    need_packages python3-venv
    /usr/bin/python3 -m venv venv
    # Both checks build without optimisation, to be quick.
    venv/bin/pip install --quiet --no-compile --config-settings=setup-args=-Doptimization=0 \
        "git+file://$root" "${python_test_packages[@]}"
    venv/bin/python -m pytest -q -p no:cacheprovider "$root"/tests/install/test_{python*,arrow}.py
}

# Debian has neither DHARMa nor marginaleffects, so R comes from conda-forge if it can. That also
# builds the library against conda-forge's own dependencies.
check_r() {
    need_packages devscripts qpdf
    if command -v micromamba >/dev/null; then
        conda_environment conda "${conda_build_packages[@]}" r-{base,knitr,markdown,broom,emmeans} \
            r-{dharma,marginaleffects,sandwich,lmtest,posterior,loo,sf,mass}
        export PATH=$PWD/conda/bin:$PATH PKG_CONFIG_PATH=$PWD/conda/lib/pkgconfig
    else
        need_packages r-base-dev r-cran-{knitr,markdown,broom,emmeans,sandwich,lmtest} \
            r-cran-{posterior,loo,sf,mass}
        export _R_CHECK_FORCE_SUGGESTS_=false
    fi
    git clone --quiet --depth 1 "file://$root" clone
    # The package is installed twice, first for its vignettes.
    export ZICOUNT_MESON_OPTION=-Doptimization=0 CCACHE_NOHASHDIR=1
    ZICOUNT_CC="ccache $(R CMD config CC)" && export ZICOUNT_CC
    # The check would otherwise ask CRAN and Bioconductor for their lists of packages.
    mkdir -p empty/src/contrib && touch empty/src/contrib/PACKAGES
    echo "options(repos = sapply(c('CRAN', 'BioCsoft', 'BioCann', 'BioCexp'),
        function(name) 'file://$PWD/empty'))" >profile.R
    export R_PROFILE_USER=$PWD/profile.R
    R CMD build clone/examples/ffi/r
    _R_CHECK_CRAN_INCOMING_=false _R_CHECK_SYSTEM_CLOCK_=false \
        R CMD check --as-cran --no-manual zicount_*.tar.gz
    ! grep -E '^Status: .*(ERROR|WARNING)' zicount.Rcheck/00check.log
}

(($# > 0)) || set -- python r
for name in "$@"; do
    echo "== $name, after $SECONDS s"
    mkdir "$work/$name"
    (
        cd "$work/$name"
        "check_$name"
    )
done
