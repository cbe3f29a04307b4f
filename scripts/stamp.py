"""Writes manifests/shipped-hashes.json. docs/upgrading.md says when that is right."""

from multiref_compass.catalogue import methods

methods.SHIPPED.write_text(methods.stamp(), encoding="utf-8")
