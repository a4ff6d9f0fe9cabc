#!/usr/bin/env bash
# Compares the NEON kernel with the portable one on any machine.
# Needs Debian's g++-aarch64-linux-gnu and qemu-user.
set -euo pipefail
cd "$(dirname "$0")/../../.."
work=build/neon
mkdir -p "$work"

# As one unit, the standard library's headers are compiled once.
printf '#include "%s"\n' spex/native/scan/*.cpp > "$work/all.cpp"
aarch64-linux-gnu-g++ -std=c++20 -O2 -Wall -Wextra -Werror -static -I . -I spex/native \
  -o "$work/check" "$work/all.cpp" spex/native/scan/kernels/*.cpp \
  tests/fuzz/scanner.cpp tests/native/scan/kernel_check.cpp
qemu-aarch64 "$work/check" tests/fuzz/scanner_seeds/* | grep '^neon portable agree'
