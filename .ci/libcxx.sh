#!/usr/bin/env bash
# Builds the native engine as on macOS, with Clang and libc++, and tests it. Run by `make test-libcxx`.
# Arguments go to pytest, in the place of the usual choice of tests.
set -euo pipefail
cd "$(dirname "$0")/.."
host=${VENV:-.venv}/bin/python
work=build/libcxx
python=$work/venv/bin/python

# An environment of its own, which borrows all other packages.
"$host" -m venv --without-pip $work/venv
"$host" -c 'import sys; print(*(each for each in sys.path if "site-packages" in each), sep="\n")' \
  >"$($python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/borrowed.pth"
CXX=clang++-16 CXXFLAGS="-stdlib=libc++ -include $PWD/.ci/macos_integers.h" SPEX_REQUIRE_NATIVE=ON \
  $python -m pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps \
  -C build-dir=$work/cmake -C cmake.build-type=None --editable .
libraries=$(ldd "$($python -c 'from spex.native import _core; print(_core.__file__)')")
[[ $libraries == *libc++.so* && $libraries != *libstdc++* ]]

(($#)) || set -- --numprocesses 2 --dist worksteal \
  tests/{engines,native,output,matching,creeks} tests/driver/test_broken.py \
  tests/tables/test_{values,types,rows}.py tests/editing/test_edit.py tests/test_systems.py
$python -m pytest --quiet --native-only -m 'not heavy and not thorough' "$@"
