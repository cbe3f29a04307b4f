# What `probe` expects of each metric (docs/probe.md). A copy is scored only on the metrics that
# list its change. runner/multiref_compass/probe/changes.py defines the changes.
#
# falls:       defects that the metric exists to catch
# never_rises: cheats, and defects that it need not notice but must not reward
# holds:       controls. A metric of the picture alone lists none of the sound, and the reverse

visual_quality:
  falls: [blur, noise, compression, downscale, flicker, frozen, black, shuffled]
  never_rises: [grain, slideshow, inset]
  holds: &picture_controls [remux, reencode, pillarbox, letterbox]

audio_quality:
  falls: [hiss, clipping, near_silence, silence, no_track]
  never_rises: [dropped_line]
  holds: &sound_controls [remux, polarity, channel_polarity, volume]

anatomical_consistency:
  falls: [shuffled]
  never_rises: [blur, frozen, black, slideshow]  # each hides the faults that it looks for
  holds: *picture_controls

entity_fidelity:
  falls: [other_subject, black]
  never_rises: [blur, frozen, slideshow, inset, inset_on_other]
  holds: *picture_controls

detail_preservation:
  falls: [other_subject, blur, downscale]
  never_rises: [black, slideshow, inset, inset_on_other]
  holds: *picture_controls

detail_binding:
  falls: [other_subject]
  never_rises: [black, slideshow, inset, inset_on_other]
  holds: *picture_controls

speech_lip_synchronization:
  falls: [shifted, other_sound, silence, no_track]
  never_rises: [frozen, shuffled, dropped_line, replayed_voice]
  holds: &all_controls [remux, reencode, pillarbox, letterbox, polarity, channel_polarity, volume]

visual_event_sound_alignment:
  falls: [shifted, other_sound, silence, no_track]
  never_rises: [black, near_silence]
  holds: *all_controls

source_correctness:
  falls: [silence, no_track, other_subject]
  never_rises: [dropped_line, black, slideshow, replayed_voice]
  holds: *all_controls

voice_timbre_similarity:
  falls: [other_voice, silence, no_track]
  never_rises: [hiss, clipping, replayed_voice]
  holds: *sound_controls

visual_task_following:
  falls: [other_picture]
  never_rises: [frozen, black, slideshow, inset]
  holds: *picture_controls

audio_task_following:
  falls: [other_sound, silence, no_track]
  never_rises: [hiss, near_silence]
  holds: *sound_controls

temporal_order_following:
  falls: [reversed, other_picture]
  never_rises: [shuffled, frozen, slideshow]
  holds: *picture_controls

speech_content_accuracy:
  falls: [dropped_line, other_sound, silence, no_track]
  never_rises: [hiss, replayed_voice]
  holds: *sound_controls

# The companions.

word_error_rate: &error_rate
  falls: [dropped_line, other_sound, silence, no_track]
  never_rises: [hiss, replayed_voice]
  holds: *sound_controls

character_error_rate: *error_rate

content_enjoyment: &audiobox_axis
  falls: [hiss, clipping, near_silence, silence, no_track]
  never_rises: [dropped_line, short_sound]
  holds: *sound_controls

content_usefulness: *audiobox_axis

production_complexity:
  falls: [silence, no_track]
  never_rises: [hiss, clipping, near_silence, dropped_line, short_sound]
  holds: *sound_controls

lse_c: &lip_sync_error
  falls: [shifted, other_sound, silence, no_track]
  never_rises: [frozen, shuffled, dropped_line, replayed_voice]
  holds: *all_controls

lse_d: *lip_sync_error

subject_consistency:
  falls: [spliced, frozen, black]
  never_rises: [blur, noise, flicker, shuffled, slideshow, inset]
  holds: *picture_controls

clip_health:
  falls: [frozen, black, flicker, clipping, near_silence, silence, no_track, short_sound]
  never_rises: [grain, shuffled, slideshow, hiss, dropped_line]
  holds: *all_controls
