#!/usr/bin/env bash
# Like run_auto_from_csv.sh, for the nine judged metrics alone.
export MULTIREF_COMPASS_METRICS=anatomical_consistency,detail_preservation,detail_binding,\
visual_event_sound_alignment,source_correctness,visual_task_following,audio_task_following,\
temporal_order_following,speech_content_accuracy
exec "$(dirname "$0")/run_auto_from_csv.sh" "$@"
