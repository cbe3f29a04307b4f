"""Writes small clips, sounds and pictures for tests. Each writer returns its path as text."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

BITS = 16  # stripes in a numbered frame
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}


def numbered(count, width=64, height=48):
    """Frames that spell their index in black and white stripes, which survive compression."""
    for index in range(count):
        row = (index >> (np.arange(width) * BITS // width) & 1) * 255
        yield np.tile(row.astype(np.uint8)[None, :, None], (height, 1, 3))


def number_of(frame):
    height, width, _ = frame.shape
    centres = (2 * np.arange(BITS) + 1) * width // (2 * BITS)
    return int((frame[height // 2, centres, 1] > 127) @ (1 << np.arange(BITS)))


def flat(colour, width=64, height=48):
    return np.full((height, width, 3), colour, np.uint8)


def tone(seconds, hertz=440, rate=16_000, level=0.5):
    times = np.arange(round(seconds * rate)) / rate
    return (level * np.sin(2 * np.pi * hertz * times)).astype(np.float32)


def write_clip(
    path, frames, *, sound=None, rate=16_000, sound_codec="aac", sound_start=0, **picture
):
    """RGB frames, and optionally a sound track. The suffix picks the container."""
    with writing(path) as container:
        packets = picture_track(container, frames, **picture)
        if sound is not None:
            packets += sound_track(container, sound, rate, sound_codec, sound_start)
        mux(container, packets)
    return str(path)


def write_sound(path, sound, rate=16_000, codec="pcm_s16le"):
    with writing(path) as container:
        mux(container, sound_track(container, sound, rate, codec))
    return str(path)


def write_picture(path, pixels, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(path, **options)
    return str(path)


# The parts of write_clip, for files with several tracks or unusual tags.


def writing(path, format=None, **options):
    return av.open(f"file:{path}", "w", format=format, container_options=options)


def picture_track(
    container,
    frames,
    *,
    fps=25,
    times=None,
    codec="libx264",
    pixel_format="yuv420p",
    options=None,
    tag=None,
):
    """Adds a stream and returns its packets. `times` are seconds; `tag` may alter the stream.

    A frame is an RGB array or a ready av.VideoFrame.
    """
    stream = container.add_stream(codec, rate=Fraction(fps), options=options or {})
    tick = 1 / Fraction(fps) if times is None else Fraction(1, 1000)
    packets = []
    for index, frame in enumerate(frames):
        if isinstance(frame, np.ndarray):
            frame = av.VideoFrame.from_ndarray(frame, format="rgb24")
        if index == 0:
            stream.width, stream.height, stream.pix_fmt = frame.width, frame.height, pixel_format
            stream.codec_context.time_base, stream.codec_context.thread_count = tick, 1
            if tag:
                tag(stream)
        frame.pts, frame.time_base = index if times is None else round(times[index] / tick), tick
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def sound_track(container, sound, rate=16_000, codec="aac", start=0, layout=None):
    """Adds a stream and returns its packets. `sound` is (samples,) or (channels, samples)."""
    channels = np.atleast_2d(sound).astype(np.float32)
    layout = layout or LAYOUTS[len(channels)]
    stream = container.add_stream(codec, rate=rate, layout=layout)
    interleaved = np.ascontiguousarray(channels.T).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(interleaved, format="flt", layout=layout)
    frame.sample_rate, frame.pts, frame.time_base = rate, round(start * rate), Fraction(1, rate)
    if codec.startswith("pcm"):  # has no packet size of its own
        fifo = av.AudioResampler(format="flt", layout=layout, rate=rate, frame_size=rate // 50)
        pieces = fifo.resample(frame) + fifo.resample(None)
    else:
        pieces = [frame]
    return [packet for piece in [*pieces, None] for packet in stream.encode(piece)]


def mux(container, packets):
    container.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))


# What generators leave in place of a video file.


def write_frames(folder, frames, name="{}.png", start=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, start):
        write_picture(folder / name.format(number), frame)
    return str(folder)


def write_animation(path, frames, milliseconds=40, **options):
    """An APNG, a lossless WebP or a GIF, by the suffix."""
    first, *rest = map(Image.fromarray, frames)
    options |= {"save_all": True, "append_images": rest, "duration": milliseconds, "lossless": True}
    return write_picture(path, first, **options)


def as_hdr(pixels, transfer, white_nits=203):
    """An ordinary picture as a PQ (16), HLG (18) or other BT.2020 frame, by ITU-R BT.2408."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = (pixels / 255) ** 2.4 @ np.transpose(to_bt2020)
    signal = light ** (1 / 2.4)
    if transfer == 16:
        power = (light * white_nits / 10_000) ** (2610 / 16384)
        signal = ((3424 + 77_216 * power) / (4096 + 76_544 * power)) ** (2523 / 32)
    elif transfer == 18:
        shown = light * white_nits / 1000
        scene = shown * np.maximum(shown @ [0.2627, 0.678, 0.0593], 1e-9)[..., None] ** (-1 / 6)
        bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
    frame = av.VideoFrame.from_ndarray((signal * 65_535).round().astype(np.uint16), "rgb48le")
    return frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range=1)


def write_hdr(path, frames, transfer, white_nits=203, **options):
    def tag(stream):
        context = stream.codec_context
        context.colorspace, context.color_primaries, context.color_trc = 9, 9, transfer

    options |= {"tag": tag, "pixel_format": "yuv420p10le", "options": {"crf": "1"}}
    return write_clip(path, [as_hdr(frame, transfer, white_nits) for frame in frames], **options)
