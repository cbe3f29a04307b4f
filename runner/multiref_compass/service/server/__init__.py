"""`serve`: rewards over HTTP (docs/service.md)."""
