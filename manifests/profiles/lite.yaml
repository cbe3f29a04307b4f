# No key, a CPU, small models, permissive licences. Metrics that are not listed need a --judge.
caveat: These scores come from the lite profile, and are not comparable with published figures.
judge: none
backends:
  visual_quality: {tool: brisque, label: Damage checks, comparable: false}
  audio_quality: {tool: audiobox, label: Audiobox Aesthetics, fields: [video_path, reference_audio_path]}
  entity_fidelity:
    tool: entity
    label: YuNet + dlib, DETR + DINOv2-small
    steps: []
    options: &entity
      frames: 8
      models:
        detector: facebook/detr-resnet-50
        embedder: facebook/dinov2-small
        face_detector: opencv/face_detection_yunet
        face_embedder: davisking/dlib-models
        head_embedder: null
  face_identity: {tool: entity, label: YuNet + dlib, options: *entity}
  speech_lip_synchronization:
    tool: lips
    label: Face mesh + Whisper
    comparable: false
    fields: [video_path, prompt, has_speech, spoken_lines, intended]
    steps: []
  source_correctness:
    tool: lips
    label: Face mesh + Whisper
    comparable: false
    unless_judged: true
    fields: [video_path, prompt]
    skip_when: [no_speech_wanted, no_spoken_line, no_visual_reference]
    steps: [face_identity, timed_lines]
  voice_timbre_similarity:
    tool: speaker
    label: GE2E
    comparable: false
    steps: [timed_lines, new_words]
    options: {models: {encoder: ge2e}}
  audio_task_following:
    tool: sounds
    label: YAMNet
    comparable: false
    unless_judged: true
    fields: [video_path, prompt, chinese_prompt, has_speech, has_sound, has_music, spoken_lines, intended]
  speech_content_accuracy:
    tool: whisper
    label: Whisper
    comparable: false
    fields: [video_path, prompt, spoken_lines]
    skip_when: [no_speech_wanted, no_spoken_line]
    steps: [timed_lines]
  timed_lines: {tool: whisper, label: Whisper}
  new_words: {tool: whisper, label: Whisper}
