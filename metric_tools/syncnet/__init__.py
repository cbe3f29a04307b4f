"""Lip sync: S3FD finds faces while speech is heard, and SyncNet compares each with the sound."""
