#!/usr/bin/env bash
# The original's other name for run_auto_from_csv.sh.
exec "$(dirname "$0")/run_auto_from_csv.sh" "$@"
