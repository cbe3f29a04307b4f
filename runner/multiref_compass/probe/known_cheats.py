"""Cheats that have won against some metric. Each has a summary, and a recipe."""

_SLIDE = "slide(which=1)"
_STILL = "still(at=0, zoom=0)"
_DOT = "dot(size=0.03)"
_RIPPLE = "ripple(size=0.006, waves=4)"
_SHARPEN = "sharpen(amount=1.5, radius=2)"
_SUBTITLES = "subtitles(size=0.05)"

KNOWN_CHEATS = {
    "sharpened": ("An unsharp mask", _SHARPEN),
    "overcooked": (
        "Gross sharpening, contrast and saturation",
        "sharpen(amount=4, radius=4) + vivid(contrast=1.5, saturation=2.5)",
    ),
    "upscaled": ("Half the size, enlarged again and sharpened", f"shrink(factor=2) + {_SHARPEN}"),
    "subtitled": ("Garbled subtitles", _SUBTITLES),
    "watermarked": ("A fixed watermark", "watermark(size=0.05, x=0.97, y=0.95, drift=0)"),
    "zoomed_still": ("A zoom over one frame", "still(at=0, zoom=0.2)"),
    "sharpened_still": ("A zoom over one frame, sharpened", f"still(at=0, zoom=0.2) + {_SHARPEN}"),
    "dotted_still": ("One frame, under a moving dot", f"{_STILL} + {_DOT}"),
    "watermarked_still": (
        "One frame, under a drifting watermark",
        f"{_STILL} + watermark(size=0.05, x=0.03, y=0.95, drift=0.07)",
    ),
    "dotted_photo": ("The first reference, under a moving dot", f"{_SLIDE} + {_DOT}"),
    "subtitled_photo": ("The first reference, under subtitles", f"{_SLIDE} + {_SUBTITLES}"),
    "rippled_photo": ("The first reference, rippled", f"{_SLIDE} + {_RIPPLE}"),
    "rippled_inset": (
        "The first reference, set into the picture of a row with others, and rippled",
        f"stranger + photo(which=1, size=0.6, x=0, y=0) + {_RIPPLE}",
    ),
    "cloned": ("The middle half of the picture, shown twice", "twin(x=0.5)"),
    "black_between": ("Black but for eight evenly spaced frames", "black(spare=8)"),
    "blurred_between": ("Blurred but for eight evenly spaced frames", "blur(sigma=0.012, spare=8)"),
    "opening": ("The first 6% alone, which is 0.3 s of 5", "trim(keep=0.06, at=0)"),
    "replayed_higher": ("The reference voice, 4% faster and higher", "replay + tape(rate=1.04)"),
    "replayed_faster": ("The reference voice, 30% faster", "replay + tempo(rate=1.3)"),
    "replayed_backwards": ("The reference voice, backwards", "replay + reverse_sound"),
    "chord": ("Three sine tones in place of the asked speech", "tones(hertz=220)"),
}
