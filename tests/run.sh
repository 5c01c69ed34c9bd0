#!/usr/bin/env bash
# Builds the project and runs its quick tests: the library's, and then the command's.
set -euo pipefail
cd "$(dirname "$0")/.."
source examples/packages.sh

need_build_packages
need_packages libcmocka-dev python3-pytest locales
configure build . -Dwerror=true -Dtests=enabled
ninja -C build

status=0
meson test -C build --suite quick --print-errorlogs || status=1
/usr/bin/python3 -m pytest -q -p no:cacheprovider --junitxml=build/command-tests.xml tests/cli ||
    status=1

/usr/bin/python3 - build/meson-logs/testlog.junit.xml build/command-tests.xml <<'PYTHON'
import sys
from xml.etree import ElementTree

cases = [case for path in sys.argv[1:] for case in ElementTree.parse(path).iter("testcase")]
outcomes = [{child.tag for child in case} for case in cases]
failed = sum(bool(tags & {"failure", "error"}) for tags in outcomes)
skipped = sum("skipped" in tags for tags in outcomes)
print(f"{len(cases) - failed - skipped} passed, {failed} failed, {skipped} skipped")
PYTHON
exit "$status"
