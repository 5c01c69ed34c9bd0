#!/usr/bin/env bash
# Builds against musl as much of each dependency as the project uses, from Debian's source packages
# in the current folder. Usage: musl_dependencies.sh PREFIX
set -euo pipefail
prefix=$1
mkdir -p "$prefix"/{lib/pkgconfig,include/{suitesparse,libqhull_r,gsl}}
export CC="ccache musl-gcc" CFLAGS="-O0 -fPIC -w"

# Writes the pkg-config file $1, of version $2, for the library $3.
describe() {
    printf '%s\n' "Name: $1" "Description: $1" "Version: $2" "Libs: -L$prefix/lib -l$3" \
        >"$prefix/lib/pkgconfig/$1.pc"
}

# Compiles the remaining arguments into the shared library $1.
compile() {
    # shellcheck disable=SC2086
    $CC $CFLAGS -shared -I"$prefix/include" -L"$prefix/lib" -o "$prefix/lib/lib$1.so" \
        -Wl,-soname,"lib$1.so" "${@:2}"
}

# OpenBLAS takes long to compile. This is the last of SciPy's builds whose symbols have no prefix.
/usr/bin/python3 -m venv venv
venv/bin/pip install --quiet --target openblas --platform musllinux_1_1_x86_64 --no-deps \
    scipy-openblas32==0.3.23.293.2
cp openblas/scipy_openblas32/lib/*.so* "$prefix/lib"
cp openblas/scipy_openblas32/include/*.h "$prefix/include"
describe openblas 0.3.23 openblas_python
describe lapacke 3.11 openblas_python

(
    cd gsl-*/
    ./configure --quiet --disable-shared --disable-dependency-tracking
    make -s -C gsl
    for folder in cdf complex err fft integration poly randist rng sort specfunc statistics sys; do
        make -s -C $folder
        ar q "$prefix/lib/libgsl.a" $folder/*.o
    done
    cp gsl/*.h "$prefix/include/gsl"
    describe gsl 2.7.1 gsl
)
(
    cd suitesparse-*/
    cp CHOLMOD/Include/*.h SuiteSparse_config/SuiteSparse_config.h "$prefix/include/suitesparse"
    compile cholmod -DN{PARTITION,CAMD,SUPERNODAL} -I{CHOLMOD,AMD,COLAMD}/Include \
        -ISuiteSparse_config SuiteSparse_config/SuiteSparse_config.c {AMD,COLAMD}/Source/*.c \
        CHOLMOD/{Core,Cholesky,Check,MatrixOps}/cholmod_*.c
)
(
    cd qhull-*/src/libqhull_r
    cp ./*.h "$prefix/include/libqhull_r"
    compile qhull_r ./*.c
    describe qhull_r 8.0.2 qhull_r
)
(
    cd zlib-*/
    cp zlib.h zconf.h "$prefix/include"
    compile z -DHAVE_UNISTD_H ./*.c
    describe zlib 1.2.13 z
)
(
    cd shapelib-*/
    cp shapefil.h "$prefix/include"
    compile shp shpopen.c dbfopen.c safileio.c
    describe shapelib 1.5.0 shp
)
(
    cd readstat-*/src
    cp readstat.h "$prefix/include"
    compile readstat -DHAVE_ZLIB ./*.c {sas,spss,stata}/*.c -lz
)
for name in jansson cmocka; do
    cmake -S "$(echo $name-*/)" -B "build-$name" -G Ninja -Wno-dev -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_INSTALL_LIBDIR=lib -D{JANSSON_{BUILD_DOCS,EXAMPLES},WITH_EXAMPLES}=OFF \
        -DJANSSON_{WITHOUT_TESTS,BUILD_SHARED_LIBS}=ON
    ninja -C "build-$name" install
done
