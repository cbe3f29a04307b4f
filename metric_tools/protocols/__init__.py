"""What each protocol asks of a judge, and the arithmetic on its answers."""
