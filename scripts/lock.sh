#!/usr/bin/env bash
# Compile images/NAME/requirements.in into its hash-locked requirements.txt. Existing pins stay.
# Every Python gets the same version of each package, so that none can give other results.
# Packages listed in images/NAME/excludes.txt are left out of the lock.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
for name in "${@:?usage: lock.sh NAME...}"; do
  cd "$root/images/$name"
  excludes=()
  [ ! -f excludes.txt ] || excludes=(--excludes excludes.txt)
  "$root/.venv/bin/uv" pip compile --quiet --universal --python-version 3.11 --generate-hashes \
    --fork-strategy fewest --no-header --no-annotate "${excludes[@]}" requirements.in -o requirements.txt
done
