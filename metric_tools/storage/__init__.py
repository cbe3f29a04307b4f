"""Keeping what is costly to make."""
