"""Measures of damage to a clip's picture and motion. They need no model."""
