"""Damage to a clip, found with no model: lite's `visual_quality`, and `clip_health`."""
