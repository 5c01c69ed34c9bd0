"""Finds the genes whose counts differ between two types of blood cell.

Usage: single_cell.py blood_cells.csv"""
import sys

import anndata
import pandas as pd
import zicount
from scipy import sparse

table = pd.read_csv(sys.argv[1]).rename(index=str)
genes = table.columns[2:]
cells = anndata.AnnData(
    sparse.csr_matrix(table[genes]), obs=table[["type", "depth"]], var=pd.DataFrame(index=genes)
)

# The cells are one donor's. With several donors, add (1 | donor).
results = zicount.batch("~ type + offset(log(depth))", cells, family="nb", test="type")
found = results.query("adjusted_p < 0.05").sort_values("p")
print(f"{len(found)} of {len(results)} genes differ, at a false discovery rate of 5%")
print(found[["response", "count_typemonocyte", "chisq", "adjusted_p"]].head())
