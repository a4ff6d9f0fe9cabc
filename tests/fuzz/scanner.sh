#!/usr/bin/env bash
# Fuzzes the native scanner under AddressSanitizer and UBSan. Needs clang with libFuzzer.
# Usage: tests/fuzz/scanner.sh SECONDS. The corpus and any finding are kept in build/fuzz/scanner.
set -euo pipefail
seconds=${1:?usage: $0 SECONDS}
cd "$(dirname "$0")/../.."
work=build/fuzz/scanner
mkdir -p "$work/corpus"

# As one unit, the standard library's headers are compiled once.
printf '#include "%s"\n' spex/native/scan/*.cpp > "$work/all.cpp"
clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -D_GLIBCXX_ASSERTIONS -I . -I spex/native -o "$work/target" \
  "$work/all.cpp" spex/native/scan/kernels/*.cpp tests/fuzz/scanner.cpp
"$work/target" -max_total_time="$seconds" -max_len=2048 -timeout=10 -verbosity=0 \
  -print_final_stats=1 -dict=tests/fuzz/scanner.dict -artifact_prefix="$work/" \
  "$work/corpus" tests/fuzz/scanner_seeds
