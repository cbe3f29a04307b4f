"""`history`: each metric over the checkpoints of one training."""
