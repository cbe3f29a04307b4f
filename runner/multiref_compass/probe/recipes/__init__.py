"""Recipes: chains of edits to a clip. The search draws them, and the known cheats are some."""
