"""Makes a tool's environment from its locks, in an image and on a host alike."""
