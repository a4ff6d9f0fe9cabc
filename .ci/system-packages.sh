#!/usr/bin/env bash
# Installs those Debian packages that the checks and benchmarks need and the machine lacks.
set -euo pipefail

packages=(
  g++ git make python3-dev python3-venv        # the build
  graphviz fonts-dejavu-core                   # the viewer's drawings
  chromium firefox-esr                         # its pages
  mosquitto mosquitto-clients                  # a real broker
  default-jre-headless                         # Spark
  openssl                                      # a certificate for HTTPS
  clang libclang-rt-dev                        # libFuzzer
  g++-aarch64-linux-gnu qemu-user              # the NEON kernel
  clang-16 libc++-16-dev libc++abi-16-dev      # the compiler and the library of macOS
  g++-mingw-w64-x86-64-posix wine wine64       # Windows
  libpugixml-dev libxml2-utils gzip bzip2 time # the benchmarks
)

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
    missing+=("$package")
done
if ((${#missing[@]})); then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
fi
