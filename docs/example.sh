#!/usr/bin/env bash
# Builds clreplay and a small application, captures the application's launches, and replays them.
# On Debian or Ubuntu it installs what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/install.sh
. tests/install.sh

install_packages build-essential ocl-icd-opencl-dev
if [ -z "${CLREPLAY-}" ]; then
    cargo build --locked --release
    CLREPLAY=${CARGO_TARGET_DIR:-target}/release/clreplay
fi
clreplay=$(realpath "$CLREPLAY")
if ! "$clreplay" devices >/dev/null 2>&1; then
    echo "There is no OpenCL device, so PoCL, a driver for the CPU, will be installed." >&2
    install_packages pocl-opencl-icd
fi

folder=$(dirname "$clreplay")/example
mkdir -p "$folder"
cc -o "$folder/blur" fixtures/apps/example.c -lOpenCL
cd "$folder"
for command in "capture --force -o blur-bundle -- ./blur" "show blur-bundle -n 0" "blur-bundle"; do
    printf '\n$ clreplay %s\n' "$command"
    read -ra words <<<"$command"
    "$clreplay" "${words[@]}"
done
printf '\nThe bundle is %s\n' "$PWD/blur-bundle"
