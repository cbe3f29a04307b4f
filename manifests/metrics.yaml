# The catalogue: one entry a metric, in taxonomy order. It drives the CLI, the planner and the
# table in docs/metrics.md. runner/multiref_compass/catalogue/metrics.py defines the keys.

metrics:
  visual_quality:
    group: basic_quality
    owes_length: true
    summary: Technical picture quality
    fields: [video_path]
    paper_scale: raw_score
    flags:
      hdr: are HDR (PQ or HLG) and were tone-mapped for scoring
      blurred: are blurred
      tiny_picture: have a picture of very few lines
      oversharpened: are oversharpened
      noisy: are noisy
      blocky: show the blocks of compression
      harsh: have too much contrast or colour
      washed_out: have too little contrast
      disordered: have frames out of order
      frozen_frames: are frozen for a tenth of their length or more
      black_frames: are black or blank for a tenth of their length or more
      flicker: flicker or flash
      burnt_out: burn out to white
      subtitles: have subtitles that were not asked for
      watermark: have a watermark

  audio_quality:
    group: basic_quality
    owes_length: true
    needs_sound: true
    summary: Production quality of the sound
    fields: [video_path]
    skip_when: [no_sound_wanted]
    paper_scale: raw_score
    flags:
      mostly_silent: are silent for more than half of the time that needs sound
      faint_sound: have only a faint sound or a steady hum
      missing_speech: have other sound, or a reference's recording, in place of their lines

  anatomical_consistency:
    group: basic_quality
    owes_length: true
    summary: Bodies and objects stay physically sound
    fields: [video_path]
    judge: {tier: pro}
    columns: [biological_consistency, rigid_body_stability, physical_plausibility, scene_integration]

  entity_fidelity:
    group: entity_fidelity
    owes_length: true
    summary: People, objects and scene resemble their references
    fields: [video_path, reference_image_paths, reference_video_path, reference_json_path]
    skip_when: [no_visual_reference]
    steps: [paste_artifact]
    paper_scale: null
    columns: [base_score, paste_penalty, human_score, object_score, scene_score, presence]
    notes: [doubtful_roles, unusable_references]
    flags:
      copied_reference: show a lifeless picture of a reference, which earns nothing
      ruined_frames: have blank or heavily blurred frames, which count 0
      duplicated_subject: show one subject twice at once, which halves its credit
      unusable_reference: leave out an unusable reference (named in `unusable_references`), for every model alike
      doubtful_role: rest on a guess at what a reference shows (see `doubtful_roles`)

  detail_preservation:
    group: entity_fidelity
    owes_length: true
    summary: Fine details of the references survive
    fields: [video_path, prompt, chinese_prompt, reference_image_paths, reference_video_path, reference_json_path]
    skip_when: [no_visual_reference]
    judge: {tier: flash}
    columns: [human_detail, object_detail, background_detail]

  detail_binding:
    group: entity_fidelity
    owes_length: true
    summary: Identities, attributes and actions stay with the right subject
    fields: [video_path, prompt, chinese_prompt, reference_image_paths, reference_video_path, reference_json_path]
    skip_when: [no_visual_reference]
    judge: {tier: flash}
    columns: [identity_binding, attribute_binding, action_binding]

  speech_lip_synchronization:
    group: audio_video_consistency
    owes_length: true
    needs_sound: true
    summary: Lips move with the speech
    fields: [video_path]
    skip_when: [no_speech_wanted]
    steps: [stable_speaking_frontal_face]
    columns: [lse_d, offset_frames, offset_ms, speech_share_scored]
    notes: [stable_face_filter, frontal_check]

  visual_event_sound_alignment:
    group: audio_video_consistency
    owes_length: true
    needs_sound: true
    summary: Sounds fit their visible causes, and come on time
    fields: [video_path, prompt, has_sound]
    judge: {tier: flash, hears: true}
    paper_scale: protocol_score
    columns: [sound_consistency, temporal_alignment, protocol_score]

  source_correctness:
    group: audio_video_consistency
    needs_sound: true
    summary: The intended person speaks each line
    fields: [video_path, prompt, reference_image_paths, reference_video_path, spoken_lines]
    skip_when: [no_speech_wanted, no_spoken_line]
    judge: {tier: flash, hears: true}
    paper_scale: protocol_score
    columns: [protocol_score]

  voice_timbre_similarity:
    group: audio_video_consistency
    owes_length: true
    needs_sound: true
    summary: The voice resembles the reference voice
    fields: [video_path, reference_audio_path]
    skip_when: [no_reference_audio]
    paper_scale: protocol_score
    columns: [ref_speech_sec, gen_speech_sec, protocol_score]
    notes: [gen_segments, ref_segments]
    flags:
      replayed_reference: replay the reference recording
      missing_voice: have no speech in one of their reference voices

  visual_task_following:
    group: instruction_following
    summary: The picture shows what the prompt asks for
    fields: [video_path, prompt, reference_image_paths, reference_video_path]
    steps: [checklist]
    judge: {tier: pro}
    columns: [important_action, wearing_requirement, other_detail, basic_requirement]

  audio_task_following:
    group: instruction_following
    needs_sound: true
    summary: The music, ambience and effects that the prompt asks for are heard
    fields: [video_path, prompt]
    steps: [checklist]
    judge: {tier: pro, hears: true}
    notes: [unknown_sounds]
    flags:
      masked_sound: have speech under which an asked-for sound could not be made out
      unread_prompt: have a prompt that is partly not in English, and that part was not read

  temporal_order_following:
    group: instruction_following
    summary: Shots and events come in the order asked for
    fields: [video_path, prompt, reference_image_paths, reference_video_path]
    steps: [checklist]
    judge: {tier: pro}

  speech_content_accuracy:
    group: instruction_following
    needs_sound: true
    summary: The quoted lines are spoken
    fields: [video_path, prompt, chinese_prompt, reference_image_paths, spoken_lines]
    skip_when: [no_speech_wanted, no_quotation]
    steps: [checklist]
    judge: {tier: pro, hears: true}
    flags:
      overlapping_speech: have two voices at once, which the recogniser cannot separate

# Scored only when asked for, and in no group.
companions:
  word_error_rate: &error_rate
    needs_sound: true
    summary: Words changed, lost or added in the spoken lines (WER)
    fields: [video_path, prompt, spoken_lines]
    skip_when: [no_speech_wanted, no_spoken_line]
    reuses: speech_content_accuracy
    default: {tool: whisper, label: Whisper}
    paper_scale: null # papers use a larger recogniser, and tell it the language
    raw_better: lower
    raw_pooled: [errors, reference_length]
    columns: [clip_error_rate, errors, reference_length]
    notes: [reference, hypothesis]

  character_error_rate:
    <<: *error_rate
    summary: Characters changed, lost or added in the spoken lines (CER)
    reuses: word_error_rate

  content_enjoyment: &audiobox_axis
    owes_length: true
    needs_sound: true
    summary: How enjoyable the sound is (Audiobox's CE)
    skip_when: [no_sound_wanted]
    reuses: audio_quality
    default: {tool: audiobox, label: Audiobox Aesthetics}
    raw_better: higher
    flags:
      mostly_silent: are silent for more than half of the time that needs sound
      faint_sound: have only a faint sound or a steady hum
      missing_speech: have other sound, or a reference's recording, in place of their lines

  content_usefulness:
    <<: *audiobox_axis
    summary: How usable the sound is as material (Audiobox's CU)

  production_complexity:
    <<: *audiobox_axis
    summary: How many parts the sound has (Audiobox's PC)
    raw_better: null

  lse_c: &lip_sync_error
    owes_length: true
    needs_sound: true
    summary: SyncNet's confidence that lips and speech belong together (LSE-C)
    skip_when: [no_speech_wanted]
    reuses: speech_lip_synchronization
    paper_scale: null # papers take whole face tracks, and we take windows of speech
    raw_better: higher
    columns: [offset_frames, speech_share_scored]

  lse_d:
    <<: *lip_sync_error
    summary: SyncNet's distance between lips and speech (LSE-D)
    raw_better: lower

  subject_consistency:
    owes_length: true
    summary: The picture keeps its subject over time, and moves
    fields: [video_path]
    default:
      tool: entity
      label: DINOv2-small
      options:
        models:
          embedder: facebook/dinov2-small
          detector: null
          face_detector: null
          face_embedder: null
          head_embedder: null
    paper_scale: null # VBench embeds every frame, with another network
    raw_better: higher
    columns: [motion, still_share, ruined_share, damage]
    flags:
      still_picture: are still for more than half of their length, which raises the raw figure
      ruined_frames: have blank or heavily blurred frames, which earn nothing
      damaged_picture: lose over a fifth of their credit to blur, noise, flicker or disorder

  clip_health:
    owes_length: true
    summary: No frozen, black or flickering frames, and no silent, clipped, faint or short sound
    fields: [video_path, prompt, has_speech, has_sound, has_music, spoken_lines]
    default: {tool: brisque, label: Signal checks}
    paper_scale: null
    raw_better: higher
    columns: [frozen_share, black_share, flicker_share, burnt_share, silent_share, missing_sound_share, clipped_share, loudness_db]
    flags:
      frozen_frames: are frozen for a tenth of their length or more
      black_frames: are black or blank for a tenth of their length or more
      flicker: flicker or flash
      burnt_out: burn out to white
      subtitles: have subtitles that were not asked for
      watermark: have a watermark
      silence: are silent for half of their length or more
      faint_sound: have only a faint sound
      short_sound: have no sound track for a tenth of their length or more
      clipping: have clipped sound for a tenth of their length or more

steps:
  checklist:
    summary: Turns a prompt into the items that the four instruction metrics rate
    fields: [prompt, has_speech, has_sound, has_music, spoken_lines]
    judge: {tier: pro}

  paste_artifact:
    summary: Rates how pasted-on the subjects look, as a penalty on entity fidelity
    fields: [video_path, prompt, chinese_prompt, reference_image_paths, reference_video_path, reference_json_path]
    judge: {tier: pro}

  stable_speaking_frontal_face:
    summary: Keeps only clips with a steady, frontal speaker for lip sync
    fields: [video_path, prompt, chinese_prompt, spoken_lines]
    judge: {tier: flash, hears: true}

  face_identity:
    summary: Finds whose face is where
    fields: [video_path, reference_image_paths, reference_video_path, reference_json_path]

  timed_lines:
    summary: Finds when each wanted line is heard
    fields: [video_path, prompt, has_speech, spoken_lines]

  new_words:
    summary: In a row with no line, finds the words that no reference voice says
    fields: [video_path, prompt, has_speech, spoken_lines, reference_audio_path, sound_given]

# Which way is better for each figure in `details`, for the report. TOOL/ stands for that tool's raw
# scores, and TOOL/METRIC for one of them.
directions:
  higher: [
    audiobox/, brisque/, dover/, entity/, judge/, lips/, local_judge/, sounds/, speaker/, syncnet/,
    action_binding, attribute_binding, background_detail, base_score, basic_requirement,
    biological_consistency, human_detail, human_score, identity_binding, important_action, lse_c,
    object_detail, object_score, other_detail, paste_penalty, physical_plausibility, presence,
    protocol_cosine, protocol_score, rigid_body_stability, scene_integration, scene_score,
    sound_consistency, speech_share_scored, temporal_alignment, wearing_requirement]
  lower: [
    whisper/, black_share, burnt_share, clip_error_rate, clipped_share, damage, errors,
    flicker_share, frozen_share, lse_d, missing_sound_share, ruined_share, silent_share,
    still_share]
  nearer 0: [offset_frames, offset_ms]
  neither: [gen_speech_sec, loudness_db, motion, ref_speech_sec, reference_length]

# What `rate` asks people. Each must make sense from "bad" to "excellent", and as a choice of two.
questions:
  visual_quality: How good is the picture's technical quality? Look for blur, noise, blocks and flicker.
  audio_quality: How good is the sound's production quality? Listen for noise, distortion and muffling.
  anatomical_consistency: How well do bodies and objects keep their shape and obey physics?
  entity_fidelity: How well do the people, objects and scene resemble their references, without looking pasted in?
  detail_preservation: How well are the fine details of the references kept?
  detail_binding: How well do identities, attributes and actions stay with the right subject?
  speech_lip_synchronization: &lips How well do the lips move with the speech?
  visual_event_sound_alignment: How well do the sounds fit their visible causes, and come on time?
  source_correctness: How well does it give each line to the person who is meant to say it?
  voice_timbre_similarity: How well does the voice resemble the reference voice?
  visual_task_following: &shown How well does the picture show what the prompt asks for?
  audio_task_following: How well does it deliver the music, ambience and effects that the prompt asks for?
  temporal_order_following: How well do shots and events follow the order in the prompt?
  speech_content_accuracy: &words How well do the spoken words match the lines that were asked for?
  word_error_rate: *words
  character_error_rate: *words
  content_enjoyment: How good is the sound to listen to?
  content_usefulness: How good is the sound as material for a production?
  production_complexity: How rich is the sound in parts, such as voices, music and effects?
  lse_c: *lips
  lse_d: *lips
  subject_consistency: How well does the subject stay the same as it moves?
  clip_health: How well does it play, with no frozen, black or flickering frames and no broken sound?
  vgif: *shown
