#!/bin/sh
# Made these results. Its bytes are part of their keys, so it must not change.
exec python3 "${TOY_TOOL:?the stored results were not used}"
