# Our closest reading of the protocol. Metrics that are not listed go to the judge.
judge: gemini
backends:
  visual_quality: {tool: dover, label: DOVER++}
  audio_quality: {tool: audiobox, label: Audiobox Aesthetics, fields: [video_path, reference_audio_path]}
  entity_fidelity: {tool: entity, label: OWLv2 + SigLIP + YuNet + CurricularFace}
  speech_lip_synchronization: {tool: syncnet, label: S3FD + SyncNet}
  voice_timbre_similarity: {tool: speaker, label: ECAPA, steps: [timed_lines, new_words]}
  timed_lines: {tool: whisper, label: Whisper}
  new_words: {tool: whisper, label: Whisper}
