#!/usr/bin/env bash
# The original MultiRef-Compass entry point: turns its variables into flags of `evaluate`.
# Arguments after OUTPUT_DIR are passed on.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
if [ $# = 0 ]; then
  echo "usage: $(basename "$0") INPUT.csv [OUTPUT_DIR [FLAG...]]" >&2
  exit 2
fi
name=$(basename -- "$1")

if [ -z "${PYTHON_BIN:-}" ]; then
  make --silent --no-print-directory -C "$root" install >&2
  PYTHON_BIN=$root/.venv/bin/python
fi
exec "$PYTHON_BIN" -m multiref_compass evaluate \
  --input "$1" --output "${2:-$root/outputs/${name%.*}}" \
  --metrics "${MULTIREF_COMPASS_METRICS:-all}" \
  ${VOICE_TIMBRE_MIN_SPEECH_SEC:+--voice-timbre-min-speech-sec "$VOICE_TIMBRE_MIN_SPEECH_SEC"} \
  ${VOICE_TIMBRE_DEVICE:+--voice-timbre-device "$VOICE_TIMBRE_DEVICE"} \
  "${@:3}"
