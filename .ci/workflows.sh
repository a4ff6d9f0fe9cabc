#!/usr/bin/env bash
# Checks the workflows of GitHub Actions. Needs micromamba, unless actionlint is on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/build/actionlint/bin
command -v actionlint >/dev/null || micromamba create --quiet --yes --prefix "$PWD/build/actionlint" \
  --override-channels --channel conda-forge actionlint >/dev/null
actionlint .github/workflows/*.yml
