"""Long-lived workers, and the scheduling of tasks onto them."""
