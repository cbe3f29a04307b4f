"""VGIF-Score on the common runner (docs/vgif.md)."""
