"""VGIF-Score: its entries, its questions to a judge and its score."""
