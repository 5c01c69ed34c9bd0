# shellcheck shell=bash
# Sourced from the checkout's root by the scripts that need an installed copy.
source examples/packages.sh

# Installs the working tree, with debugging information, under $prefix, which lies in the temporary
# folder $work, and points the compiler's and the loader's searches there.
install_copy() {
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    prefix=$work/prefix
    need_build_packages
    # Every struct is private, so its layout must not reach abidiff.
    configure build-install . --prefix="$prefix" --libdir=lib -Ddebug=true -Dtests=disabled \
        -Dmpi=disabled -Dc_args=-femit-struct-debug-detailed=none
    ninja -C build-install >/dev/null
    meson install -C build-install --quiet --no-rebuild
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib PATH=$prefix/bin:$PATH
}
