"""Asking any judge: what it is shown, retries, validation and the reply cache."""
