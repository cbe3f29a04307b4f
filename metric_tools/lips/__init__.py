"""Lip sync and who speaks: the shape of each mouth on screen, against the speech that is heard."""
