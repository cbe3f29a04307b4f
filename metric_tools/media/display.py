"""What a score of picture quality must say of its clip to be compared with another's."""

from typing import Any

from metric_tools.media.video import Video


def display_details(video: Video) -> dict[str, Any]:
    """For a response's `details`: the size as shown, and a flag if the clip is HDR."""
    height, width, _ = next(video.frames([0])).shape
    return {"resolution": f"{width}x{height}"} | ({"flags": ["hdr"]} if video.is_hdr() else {})
