"""Audio quality by Audiobox Aesthetics."""
