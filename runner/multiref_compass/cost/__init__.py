"""What judging would cost, and the cap on what it does cost."""
