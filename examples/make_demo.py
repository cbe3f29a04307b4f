# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "av>=18",
#     "huggingface_hub",
#     "numpy",
#     "onnxruntime",
#     "pillow",
#     "piper-tts==1.8.0",
#     "scikit-image==0.26.0",
# ]
# ///
"""Makes demo.csv and media/ from photographs and synthetic voices: `uv run make_demo.py`."""

import csv
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import numpy as np
import onnxruntime
import skimage.data
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from piper import PiperVoice, SynthesisConfig

HERE = Path(__file__).parent
GENERATORS = ("faithful", "degraded", "wrong_subject")
WIDTH, HEIGHT, FPS, SECONDS = 640, 360, 24, 5
RATE = 22_050  # of both voices
SPEECH_START, SPEECH_SECONDS = 0.7, 3.9  # voice timbre needs 2.5 s of speech
NOISE_SNR_DB = 12
TURN = 0.2  # of each side, by which a subject's reference is bent


@dataclass(frozen=True)
class Photo:
    source: str  # a function of skimage.data
    box: tuple[int, int, int, int]
    role: str
    description: str


PHOTOS = {
    "astronaut": Photo("astronaut", (10, 0, 380, 470), "human", "a woman in an orange flight suit"),
    "photographer": Photo("camera", (0, 40, 370, 510), "human", "a man in a dark coat"),
    "cup": Photo("coffee", (60, 0, 500, 400), "object", "a red cup of coffee"),
    "cat": Photo("chelsea", (30, 0, 410, 300), "object", "a tabby cat"),
    "launch_pad": Photo("rocket", (0, 67, 640, 427), "scene", "a launch pad at dusk"),
    "night_sky": Photo("hubble_deep_field", (0, 0, 1000, 562), "scene", "a sky full of galaxies"),
    "pavement": Photo("brick", (0, 200, 512, 488), "scene", "a grey brick pavement"),
}
VOICES = {
    "woman": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "man": "en/en_US/john/medium/en_US-john-medium.onnx",
}
REFERENCE_LINE = "This is how my voice sounds when I read a long sentence aloud in a quiet room."


@dataclass(frozen=True)
class Take:
    """Who is seen, in order of appearance, and who says what."""

    subjects: tuple[str, ...]
    voice: str
    line: str


@dataclass(frozen=True)
class Story:
    board: str
    number: int
    action: str
    scene: str
    effect: str
    wanted: Take
    clipped_line: str  # the wanted line, less a few words
    wrong: Take

    @property
    def sample_id(self) -> str:
        return f"demo_{self.board}_{self.number:03}"

    @property
    def prompt(self) -> str:
        return f'{self.action} In the voice of @Audio1, @Image1 says, "{self.wanted.line}"'

    @property
    def references(self) -> list[str]:
        return [*self.wanted.subjects, self.scene]

    @property
    def reference_files(self) -> list[str]:
        return [*(f"{name}_turned.jpg" for name in self.wanted.subjects), f"{self.scene}.jpg"]


STORIES = [
    Story(
        board="board1",
        number=1,
        action="@Image1, wearing an orange flight suit, moves in from the left at the launch pad "
        "of @Image2. A countdown timer beeps.",
        scene="launch_pad",
        effect="beep",
        wanted=Take(
            ("astronaut",), "woman", "The weather is clear and the rocket is ready to fly tonight."
        ),
        clipped_line="The weather is clear and the rocket is ready.",
        wrong=Take(("cat",), "man", "Please remember to buy some bread on your way home."),
    ),
    Story(
        board="board1",
        number=2,
        action="@Image1, wearing a dark coat, looks through a camera on a tripod under the night "
        "sky of @Image2. The shutter clicks.",
        scene="night_sky",
        effect="click",
        wanted=Take(
            ("photographer",), "man", "I have waited all year to take one picture of these stars."
        ),
        clipped_line="I have waited all year to take one.",
        wrong=Take(("astronaut",), "woman", "Our train leaves early in the morning from London."),
    ),
    Story(
        board="board2",
        number=1,
        action="First @Image1, wearing an orange flight suit, moves in from the left over the "
        "brick pavement of @Image3. Then the cup of @Image2 slides in from the right. "
        "A small bell rings.",
        scene="pavement",
        effect="bell",
        wanted=Take(
            ("astronaut", "cup"), "woman", "After a long day at work I always want some hot coffee."
        ),
        clipped_line="After a long day I want some coffee.",
        wrong=Take(("photographer", "cat"), "man", "Nobody knows who left the garden gate open."),
    ),
]


@cache
def photograph(name: str) -> Image.Image:
    photo = PHOTOS[name]
    return Image.fromarray(getattr(skimage.data, photo.source)()).convert("RGB").crop(photo.box)


def turned(photo: Image.Image) -> Image.Image:
    """Stands in for another view: a clip that pastes in its very reference earns nothing."""
    width, height = photo.size
    corners = (TURN * width, 0, 0, height, width, (1 - TURN) * height, (1 - TURN / 2) * width, 0)
    return photo.transform(photo.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)


def picture(scene: str, subjects: tuple[str, ...], time: float) -> Image.Image:
    """A slow zoom on the scene. One subject slides in from the left, a second from the right."""
    frame = ImageOps.fit(photograph(scene), (WIDTH, HEIGHT), bleed=0.04 * time / SECONDS)
    for place, name in enumerate(subjects):
        card = ImageOps.contain(photograph(name), (260, 330))
        mask = Image.new("L", card.size)
        ImageDraw.Draw(mask).rounded_rectangle((0, 0, *card.size), radius=24, fill=255)
        start, end = (WIDTH, WIDTH - card.width - 30) if place else (-card.width // 4, 30)
        to_go = 1 - np.clip((time - 1.2 * place) / 0.8, 0, 1)
        left = round(end + (start - end) * to_go**2)
        frame.paste(card, (left, (HEIGHT - card.height) // 2), mask)
    return frame


@cache
def piper_voice(name: str) -> PiperVoice:
    paths = [hf_hub_download("rhasspy/piper-voices", VOICES[name] + end) for end in ("", ".json")]
    onnxruntime.set_seed(0)  # the voices draw random numbers
    return PiperVoice.load(*paths)


def speak(voice: str, line: str, seconds: float) -> np.ndarray:
    """The line, at the pace that makes it last about `seconds`."""
    pace = 1.0
    for _ in range(3):
        settings = SynthesisConfig(length_scale=pace, noise_w_scale=0, volume=0.7)
        chunks = piper_voice(voice).synthesize(line, settings)
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        pace *= seconds * RATE / len(samples)
    return samples


def effect(name: str) -> np.ndarray:
    time = np.arange(round(SPEECH_START * RATE)) / RATE
    if name == "beep":
        return 0.2 * np.sin(2 * np.pi * 880 * time) * np.sin(np.pi * time / time[-1] * 2) ** 8
    if name == "click":
        noise = np.random.default_rng(0).uniform(-0.4, 0.4, len(time))
        return noise * np.exp(-90 * (time % 0.12)) * ((time > 0.12) & (time < 0.36))
    return sum(0.1 * np.sin(2 * np.pi * hz * time) for hz in (1320, 2640, 3560)) * np.exp(-8 * time)


def sound_track(story: Story, voice: str, line: str, noisy: bool) -> np.ndarray:
    track = np.concatenate([effect(story.effect), speak(voice, line, SPEECH_SECONDS)])
    track = np.pad(track, (0, SECONDS * RATE - len(track)))
    if noisy:
        track += np.random.default_rng(0).normal(
            0, track.std() / 10 ** (NOISE_SNR_DB / 20), len(track)
        )
    return track


def encode_sound(stream: av.AudioStream, samples: np.ndarray) -> list[av.Packet]:
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    return stream.encode(frame) + stream.encode()


def write_clip(path: Path, story: Story, generator: str) -> None:
    degraded = generator == "degraded"
    take = story.wrong if generator == "wrong_subject" else story.wanted
    line = story.clipped_line if degraded else take.line
    with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
        video = container.add_stream("libx264", FPS, {"crf": "42" if degraded else "20"})
        video.width, video.height = WIDTH, HEIGHT
        sound = container.add_stream("aac", RATE, layout="mono", bit_rate=96_000)
        container.mux(encode_sound(sound, sound_track(story, take.voice, line, degraded)))
        for index in range(SECONDS * FPS):
            frame = picture(story.scene, take.subjects, index / FPS)
            if degraded:
                frame = frame.filter(ImageFilter.GaussianBlur(2.5))
            container.mux(video.encode(av.VideoFrame.from_image(frame)))
        container.mux(video.encode())


def write_references(folder: Path) -> None:
    for name in {name for story in STORIES for name in story.references}:
        photograph(name).save(folder / f"{name}.jpg", quality=92)
        if PHOTOS[name].role != "scene":
            with Image.open(folder / f"{name}.jpg") as photo:
                turned(photo).save(folder / f"{name}_turned.jpg", quality=92)
    for voice in VOICES:
        with av.open(str(folder / f"{voice}.wav"), "w") as container:
            stream = container.add_stream("pcm_s16le", RATE, layout="mono")
            container.mux(encode_sound(stream, speak(voice, REFERENCE_LINE, 5)))
    for story in STORIES:
        entities = [
            {"role": photo.role, "references": [f"@Image{n}"], "description": photo.description}
            for n, photo in enumerate((PHOTOS[name] for name in story.references), 1)
        ]
        roles = json.dumps({"entities": entities}, indent=2)
        (folder / f"{story.sample_id}.json").write_text(roles + "\n", encoding="utf-8")


def manifest_row(story: Story, generator: str) -> dict[str, str]:
    return {
        "sample_id": story.sample_id,
        "model_name": generator,
        "board": story.board,
        "prompt": story.prompt,
        "chinese_prompt": "",
        "has_speech": "true",
        "has_sound": "true",
        "has_music": "false",
        "intended": "stillness",  # the subjects are photographs, which would otherwise earn nothing
        "video_path": f"media/{generator}/{story.sample_id}.mp4",
        "reference_image_paths": ";".join(f"media/references/{n}" for n in story.reference_files),
        "reference_audio_path": f"media/references/{story.wanted.voice}.wav",
        "reference_video_path": "",
        "reference_json_path": f"media/references/{story.sample_id}.json",
    }


def main() -> None:
    for folder in ("references", *GENERATORS):
        (HERE / "media" / folder).mkdir(parents=True, exist_ok=True)
    write_references(HERE / "media/references")
    rows = []
    for story in STORIES:
        for generator in GENERATORS:
            rows.append(manifest_row(story, generator))
            write_clip(HERE / rows[-1]["video_path"], story, generator)
    with (HERE / "demo.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
