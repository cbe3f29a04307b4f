"""The three protocols, side by side. Each turns its own inputs into a job."""
