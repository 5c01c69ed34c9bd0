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
