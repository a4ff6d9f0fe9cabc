#!/usr/bin/env bash
# Fuzzes the XPath parser and compares the engines, with Atheris. Run it where spex is installed.
# Usage: tests/fuzz/xpath.sh SECONDS. The corpus and any finding are kept in build/fuzz/xpath.
set -euo pipefail
seconds=${1:?usage: $0 SECONDS}
cd "$(dirname "$0")/../.."
work=build/fuzz/xpath
mkdir -p "$work/corpus"

python -c 'import atheris' 2> /dev/null || python -m pip install --quiet atheris
python -m tests.fuzz.xpath -max_total_time="$seconds" -max_len=300 -timeout=20 -verbosity=0 \
  -print_final_stats=1 -artifact_prefix="$work/" "$work/corpus"
