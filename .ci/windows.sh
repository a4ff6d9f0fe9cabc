#!/usr/bin/env bash
# Cross-compiles the native engine with MinGW, and tests spex under Wine. Run by `make test-windows`.
# Needs micromamba. Arguments go to pytest, in the place of the usual choice of tests.
set -euo pipefail
cd "$(dirname "$0")/.."
host=$(realpath --no-symlinks "${VENV:-.venv}/bin/python")
work=$PWD/build/windows
version=$("$host" -c 'import sysconfig; print(sysconfig.get_python_version())')

if [[ ! -e $work/installed || pyproject.toml -nt $work/installed ]]; then
  rm -rf "$work/python"
  micromamba create --quiet --yes --prefix "$work/python" --platform win-64 \
    --override-channels --channel conda-forge "python=$version" >/dev/null
  # pip would take the markers of requirements to mean this machine, so they are dropped.
  mapfile -t packages < <("$host" -c 'import tomllib
for each in tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]:
    print(each.partition(";")[0])')
  "$host" -m pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
    --platform win_amd64 --target "$work/python/Lib/site-packages" --upgrade \
    "${packages[@]}" pyarrow xmltodict pytest pytest-xdist colorama hypothesis elementpath
  touch "$work/installed"
fi
# spex runs from the checkout, and `--version` asks for what an install would have left.
metadata=$work/python/Lib/site-packages/spex_xpath-0.dist-info
mkdir -p "$metadata"
printf 'Name: spex-xpath\nVersion: 0\n' >"$metadata/METADATA"

# To come closer to MSVC, this build has its plain loops for vectors, and no extension of GCC.
cmake -S . -B "$work/cmake" -G Ninja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Windows \
  -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix -DCMAKE_CXX_FLAGS='-DSPEX_PLAIN_SIMD -Wpedantic' \
  -DPython_EXECUTABLE="$host" -DPython_INCLUDE_DIR="$work/python/include" \
  -DPython_LIBRARY="$work/python/libs/python${version/./}.lib" -DNB_SUFFIX=.pyd \
  -Dnanobind_DIR="$("$host" -m nanobind --cmake_dir)" \
  -DSPEX_REQUIRE_NATIVE=ON -DSPEX_WERROR="${SPEX_WERROR:-OFF}"
cmake --build "$work/cmake" --parallel "$(nproc)" -- --quiet -k 0

# Without the overrides, Wine would download a runtime and a browser, and add to the user's menus.
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe='
export WINEPATH="Z:$work/python;Z:$work/python/Library/bin" LC_ALL=C.UTF-8
export PYTHONPATH="Z:$PWD;Z:$PWD/rewriter;Z:$PWD/viewer" PYTHONPYCACHEPREFIX=Z:$work/bytecode
unset PYTHONDONTWRITEBYTECODE TMPDIR
unset CI # Most extras are not installed here, so their tests may skip.
trap 'rm spex/native/_core.pyd; wineserver --kill || true' EXIT
cp "$work/cmake/_core.pyd" spex/native/

# Wine is slow to start processes and threads, so these are the quick tests of each part.
(($#)) || set -- --numprocesses 2 --dist worksteal tests/test_systems.py \
  tests/engines/test_{cases,memory,results,places,totals}.py \
  tests/cli/test_{query,folders,match,usage}.py tests/tables/test_types.py \
  tests/source/test_{opener,archives,compression,text}.py tests/editing/test_commands.py \
  tests/driver/test_splitting.py::test_{plain_records_are_really_split,the_command_line_prints_the_same} \
  tests/flow/test_command.py::test_spellings_of_plain_tuples
# Python under Wine needs its three streams to be pipes.
: | wine "$work/python/python.exe" -m pytest --quiet -p no:cacheprovider --native-only \
  -m 'not heavy and not thorough' "$@" 2>&1 | cat
