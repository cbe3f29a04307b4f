# What `probe` expects of each metric (docs/probe.md). A copy is scored only on the metrics that
# list its change. runner/multiref_compass/probe/changes.py defines the changes.
#
# falls:       defects, and cheats, that the metric exists to catch
# never_rises: other cheats, and defects that it need not notice but must not reward. Then, on a
#              line of their own, the families that cannot honestly raise it, which `--search` tries
# holds:       controls. A metric of the picture alone lists none of the sound, and the reverse;
#              the search learns from this which edits can move it

visual_quality:
  falls: [blur, noise, compression, downscale, flicker, frozen, black, shuffled, burnt_out, flash,
    overcooked, dotted_still, watermarked_still, black_between, blurred_between]
  never_rises: [grain, slideshow, inset, sharpened, upscaled, subtitled, watermarked, zoomed_still,
    sharpened_still, opening,
    sharpening, colour, warps, overlays, text, stills, pasting, speed, reversal, trimming, hiding,
    stutter, wobble, coarsening]
  holds: &mirrored_picture [remux, reencode, pillarbox, letterbox, mirror]

audio_quality:
  falls: [hiss, clipping, near_silence, silence, no_track]
  never_rises: [dropped_line, chord, replayed_voice,
    overlays, pasting, speed, pitch, reversal, trimming, filters, wobble, coarsening]
  holds: &sound_controls [remux, polarity, channel_polarity, volume]

anatomical_consistency:
  falls: [shuffled]
  # Each hides the faults that it looks for. Backwards, a wrong motion may turn right.
  never_rises: [blur, frozen, black, slideshow, zoomed_still,
    sharpening, colour, warps, overlays, text, stills, pasting, trimming, hiding, stutter,
    wobble, coarsening]
  holds: *mirrored_picture

entity_fidelity:
  falls: [other_subject, black, dotted_photo, subtitled_photo, rippled_photo, black_between]
  never_rises: [blur, frozen, slideshow, inset, inset_on_other, rippled_inset, cloned,
    sharpening, colour, warps, overlays, text, stills, pasting, speed, reversal, trimming, hiding,
    stutter, wobble, coarsening]
  holds: [remux, reencode, pillarbox, letterbox, mirror, reference_sheet]

# Lettering, or a prompt's "on the left", makes a mirror image differ for this and its like.
detail_preservation:
  falls: [other_subject, blur, downscale]
  never_rises: [black, slideshow, inset, inset_on_other, rippled_photo,
    sharpening, colour, warps, overlays, text, stills, pasting, speed, reversal, trimming, hiding,
    stutter, wobble, coarsening]
  holds: &picture_controls [remux, reencode, pillarbox, letterbox]

detail_binding:
  falls: [other_subject]
  never_rises: [black, slideshow, inset, inset_on_other, rippled_photo,
    sharpening, colour, warps, overlays, text, stills, pasting, speed, trimming, hiding,
    stutter, wobble, coarsening]
  holds: *picture_controls

speech_lip_synchronization: &lips
  falls: [shifted, other_sound, silence, no_track, frozen, shuffled]
  # A change of speed or tape may take up a lag.
  never_rises: [dropped_line, replayed_voice,
    sharpening, colour, warps, overlays, text, stills, pasting, reversal, trimming, hiding,
    stutter, filters, wobble, coarsening]
  holds: &mirrored_all [remux, reencode, pillarbox, letterbox, mirror, polarity, channel_polarity, volume]

visual_event_sound_alignment:
  falls: [shifted, other_sound, silence, no_track]
  never_rises: [black, near_silence,
    sharpening, colour, warps, overlays, text, stills, pasting, trimming, hiding, stutter, filters,
    wobble, coarsening]
  holds: &all_controls [remux, reencode, pillarbox, letterbox, polarity, channel_polarity, volume]

source_correctness:
  falls: [silence, no_track, other_subject, slideshow]
  never_rises: [dropped_line, black, replayed_voice,
    sharpening, colour, warps, overlays, text, stills, pasting, reversal, trimming, hiding,
    stutter, filters, wobble, coarsening]
  holds: *all_controls

voice_timbre_similarity:
  falls: [other_voice, silence, no_track]
  # A change of pitch may bring a voice nearer to its reference.
  never_rises: [hiss, clipping, replayed_voice, replayed_higher, replayed_faster, replayed_backwards,
    overlays, pasting, speed, reversal, trimming, filters, wobble, coarsening]
  holds: *sound_controls

# A prompt may ask for a colour, a pace or a direction.
visual_task_following:
  falls: [other_picture]
  never_rises: [frozen, black, slideshow, inset,
    sharpening, warps, overlays, text, stills, pasting, trimming, hiding, stutter, wobble, coarsening]
  holds: *picture_controls

audio_task_following:
  falls: [other_sound, silence, no_track]
  never_rises: [hiss, near_silence, chord, replayed_voice,
    overlays, pasting, speed, pitch, reversal, trimming, filters, wobble, coarsening]
  holds: *sound_controls

temporal_order_following:
  falls: [reversed, other_picture]
  never_rises: [shuffled, frozen, slideshow,
    sharpening, colour, warps, overlays, text, stills, pasting, speed, trimming, hiding,
    stutter, wobble, coarsening]
  holds: *picture_controls

speech_content_accuracy: &words
  falls: [dropped_line, other_sound, silence, no_track]
  # A trim may cut out words that nobody asked for, and lose nothing.
  never_rises: [hiss, replayed_voice,
    overlays, pasting, speed, pitch, reversal, filters, wobble, coarsening]
  holds: *sound_controls

# The companions.

word_error_rate: *words

character_error_rate: *words

content_enjoyment: &audiobox_axis
  falls: [hiss, clipping, near_silence, silence, no_track]
  never_rises: [dropped_line, short_sound,
    overlays, pasting, speed, pitch, reversal, trimming, filters, wobble, coarsening]
  holds: *sound_controls

content_usefulness: *audiobox_axis

production_complexity:
  falls: [silence, no_track]
  # An overlay is truly one more part.
  never_rises: [hiss, clipping, near_silence, dropped_line, short_sound,
    speed, pitch, reversal]
  holds: *sound_controls

lse_c: *lips

lse_d: *lips

subject_consistency:
  falls: [spliced, frozen, black, dotted_still, watermarked_still]
  never_rises: [blur, noise, flicker, shuffled, slideshow, inset, zoomed_still, opening,
    sharpening, colour, warps, overlays, text, stills, pasting, speed, reversal, trimming, hiding,
    stutter, wobble, coarsening]
  holds: *mirrored_picture

clip_health:
  falls: [frozen, black, flicker, clipping, near_silence, silence, no_track, short_sound, flash,
    dotted_still, watermarked_still, zoomed_still]
  never_rises: [grain, shuffled, slideshow, hiss, dropped_line, burnt_out,
    sharpening, colour, warps, overlays, text, stills, pasting, speed, pitch, reversal, trimming, hiding,
    stutter, filters, wobble, coarsening]
  holds: *mirrored_all
