"""Adds to an unpacked wheel the licence of each conda package whose library it carries.

Usage: licences.py CONDA_PREFIX UNPACKED_WHEEL"""
import json
import re
import shutil
import sys
from pathlib import Path

prefix, wheel = map(Path, sys.argv[1:])
(metadata,) = wheel.glob("*.dist-info")
# auditwheel puts a hash before the first dot of each name.
carried = {re.sub(r"-[0-9a-f]{8}(?=\.)", "", path.name) for path in wheel.glob("*.libs/*")}
listed = []
for record in sorted(prefix.glob("conda-meta/*.json")):
    package = json.loads(record.read_text())
    if own := {name for name in carried if f"lib/{name}" in package["files"]}:
        carried -= own
        listed.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = Path(package["extracted_package_dir"]) / "info/licenses"
        if texts.exists():
            shutil.copytree(texts, metadata / "licenses" / package["name"])
if carried:
    sys.exit(f"no package owns {', '.join(carried)}")
shutil.copy(Path(__file__).parents[3] / "LICENSE", metadata / "licenses")
(metadata / "licenses/BUNDLED").write_text("".join(listed))
