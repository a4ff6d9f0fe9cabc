#!/usr/bin/env bash
# Installs the last commit in each way that users do, and runs it from outside the checkout.
set -euo pipefail
unset SPEX_REQUIRE_NATIVE SPEX_WERROR # users have neither
export SKBUILD_CMAKE_BUILD_TYPE=None  # The optimised build is tested already, and takes minutes.

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$checkout" clone
python3 -m venv venv
export PATH=$scratch/venv/bin:$PATH PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

fail() {
  echo "packaging: $*" >&2
  exit 1
}

# Checks the installed spex, then removes it. Leaves what the command said in the file `stderr`.
check_install() {
  local engine=$1 answer
  answer=$(spex --stats -t '//price[. < 9]/../title' clone/corpora/books.xml 2>stderr) ||
    fail "spex failed: $(cat stderr)"
  [[ $answer == "One Pass Is Enough" ]] || fail "wrong answer: $answer"
  grep -q "\"engine\": *\"$engine\"" stderr || fail "not the $engine engine: $(cat stderr)"
  pip uninstall --yes spex-xpath
}

echo "A wheel, built from the source distribution"
pip install build
python -m build --outdir dist clone >build.log 2>&1 || fail "$(cat build.log)"
python -m zipfile --list dist/*.whl >contents
grep -q '^spex/py.typed' contents || fail "the wheel has no py.typed"
if grep -E '\.[ch]pp |^(tests|corpora|benchmarks)/|unavailable.txt' contents; then
  fail "these do not belong in the wheel"
fi
pip install dist/*.whl
check_install native

echo "Straight from git"
pip install "git+file://$scratch/clone"
check_install native

echo "Without a compiler"
CXX=$scratch/no-such-compiler pip install "git+file://$scratch/clone"
check_install python
grep -q 'no working C++ compiler' stderr || fail "spex does not say why it is slow: $(cat stderr)"

echo "With a compile error"
echo '#error planted by the packaging check' >clone/spex/native/a_broken_file.cpp
PIP_QUIET=0 pip install --verbose ./clone >build.log 2>&1 || fail "$(cat build.log)"
grep -q 'planted by the packaging check' build.log || fail "$(cat build.log)"
grep -q 'only its slow Python engine' build.log || fail "the install says nothing: $(cat build.log)"
check_install python
grep -q 'failed to build' stderr || fail "spex does not say why it is slow: $(cat stderr)"

echo "With a compile error, where the native engine is required"
if SPEX_REQUIRE_NATIVE=ON PIP_QUIET=0 pip install ./clone >build.log 2>&1; then
  fail "the install hid a compile error"
fi
grep -q 'planted by the packaging check' build.log || fail "$(cat build.log)"
