#!/usr/bin/env bash
# Times one ZINB fit through each binding of examples/ffi, beside the same fit from C.
set -euo pipefail
source examples/packages.sh
need_packages gfortran python3-venv r-base-dev
ninja -C build bench/bench_fit examples/zicount >&2
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OPENBLAS_NUM_THREADS=1 LD_LIBRARY_PATH=$root/build/lib R_LIBS=$work
cd "$work"
/usr/bin/python3 -m venv venv
venv/bin/pip install --quiet "$root" >&2
R CMD build --no-build-vignettes "$root/examples/ffi/r" >&2
R CMD INSTALL --library="$work" zicount_*.tar.gz >&2
gfortran -O2 "$root/examples/ffi/fortran/zicount.f90" "$root/bench/ffi/timing.f90" \
    -L"$root/build/lib" -lzicount -o fortran

# On one processor every binding's default is one thread.
cell() { taskset -c 0 "$@" | awk '{ printf " %.3g |", 1000 * $1 }'; }

echo '| Rows | C | Fortran | Python, NumPy | Python, pandas | R |'
echo '|--:|--:|--:|--:|--:|--:|'
zicount=$root/build/examples/zicount
students=$root/examples/data/biochemists.csv
formula='art ~ kid5 + phd + ment | ment'
"$zicount" fit "$students" "$formula" --save model.json >/dev/null
for rows in 1000 1000000; do
    awk -v rows=$rows 'NR == 1 { print } NR > 1 { line[n++] = $0 }
        END { for (k = 0; k < rows; k++) print line[k % n] }' "$students" >repeated.csv
    paste -d, <("$zicount" simulate model.json repeated.csv | sed 1s/.*/art/) \
        <(cut -d, -f2- repeated.csv) >rows.csv
    printf '| %d |' $rows
    cell "$root/build/bench/bench_fit" rows.csv "$formula" nb inflated 1
    cell ./fortran $rows <rows.csv
    cell venv/bin/python "$root/bench/ffi/timing.py" rows.csv arrays
    cell venv/bin/python "$root/bench/ffi/timing.py" rows.csv frame
    cell Rscript "$root/bench/ffi/timing.R" rows.csv
    echo
done
