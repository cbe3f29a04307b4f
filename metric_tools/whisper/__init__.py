"""Speech content accuracy by Whisper."""
