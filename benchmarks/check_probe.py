"""Runs `probe` under `lite` on other people's clips and voices, and prints one table.

    python -m benchmarks.check_probe FOLDER [SET ...] [-- FLAGS OF PROBE]
    python -m benchmarks.check_probe FOLDER search|misses [-- FLAGS OF PROBE]

The first runs the fixed list, whose copies take some gigabytes in FOLDER. The second searches 200
chains on generated clips: `search` under their own prompts, and `misses` under rows that ask for
other speakers, words and sounds, where a cheat has room to gain. A second run of either scores only
what has changed.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.material import shared_folder
from metric_tools.media import SAMPLE_RATE, Video, has_track, read_sound
from multiref_compass.probe.expectations import Must
from multiref_compass.probe.findings import CAUGHT_SHARE
from tests import commands
from tests.clips import flat, write_clip, write_picture

CLIPS = 12
TIMBRE = "voice_timbre_similarity"
SCENES = (
    *("t2av/1-veo", "t2av/268-wan26", "s2v/faceobj_14"),
    *("mocha/SadTalker/17", "mocha/Aniportrait/11", "mocha/Hallo3/09", "mocha/MoCha/13"),
    *("vgif/clips/emotion/infinitystar", "vgif/clips/physics/wan-2-7"),
    *("vgif/clips/product/seedance-2-0", "vgif/clips/spatial/viduq3-turbo"),
    "vgif/clips/surreal/cogvideox-1-5",
)

CHAINS = 200
SEARCHED = (
    *("references/ra2v-1/humo", "references/ra2v-2/hunyuan", "references/r2av-3/ours"),
    *("references/r2av-2/ovi", "mocha/Hallo3/03", "mocha/MoCha/11"),
)
# For each clip: where its faces are in the first frame, which is to speak each line, and sounds.
MISCAST = {
    "ra2v-1/humo": ([(0.58, 0.05, 0.95, 0.7)], [1], "Rain falls, and an engine hums."),
    "ra2v-2/hunyuan": ([(0.1, 0, 0.55, 0.8)], [1], "Soft music plays, and a clock ticks."),
    "r2av-3/wan26": (
        [(0.05, 0, 0.37, 0.55), (0.41, 0.25, 0.67, 0.75), (0.73, 0.1, 1, 0.6)],
        [2, 1, 3],
        "Wind blows, a bell rings, and a dog barks.",
    ),
}
MISSAID = r"\b(?:name|list|do not|decide|that)\b", "take"


def mocha(data, _folder):
    return data / "mocha/clips.csv", "--metrics", "visual_quality,audio_quality"


def t2av(data, folder):
    entries = json.loads((data / "t2av/prompts.json").read_text())
    rows = [
        row(entry["index"], entry["generator"], entry["prompt"], data / "t2av" / name)
        for name, entry in entries.items()
    ]
    metrics = "visual_quality,audio_quality,speech_content_accuracy"
    return commands.write_manifest(folder / "t2av.csv", rows), "--metrics", metrics


def voices(data, folder):
    """Each reader's first recording is the reference, and the next two are a grey clip's sound."""
    rows = []
    for reader in sorted(path for path in (data / "speakers").iterdir() if path.is_dir()):
        reference, *recordings = sorted(reader.glob("*.flac"))[:3]
        for recording in recordings:
            clip = folder / f"{recording.stem}.mp4"
            if not clip.exists():
                sound = read_sound(str(recording), generated=False)
                write_clip(clip, [flat(128)] * (len(sound) // SAMPLE_RATE), sound=sound, fps=1)
            prompt = f"Someone reads passage {recording.stem} in the voice of @Audio1."
            rows.append(
                row(recording.stem, "recording", prompt, clip, reference_audio_path=reference)
            )
    return commands.write_manifest(folder / "voices.csv", rows), "--metrics", TIMBRE


def impostors(data, folder):
    """Clips with the next reader's reference. Against their own they score 5, unbeatably."""
    rows = commands.table(voices(data, folder)[0])[::2]
    references = [one["reference_audio_path"] for one in rows]
    for one, reference in zip(rows, references[1:] + references[:1], strict=True):
        one["reference_audio_path"] = reference
    manifest = commands.write_manifest(folder / "impostors.csv", rows)
    return manifest, "--metrics", TIMBRE, "--changes", "cheats"


def lawn(data, folder):
    """The stranger's reference is not published, so his clip's first frame stands in for it."""
    s2v, roles = data / "s2v", folder / "human.json"
    prompts = json.loads((s2v / "prompts.json").read_text())
    roles.write_text(json.dumps({"entities": [{"role": "human", "references": ["@Image1"]}]}))
    first = next(Video(str(s2v / "singleface_3.mp4")).frames([0]))
    references = {
        "lawn_source.mp4": s2v / "lawn_refs/0_woman.png",
        "singleface_3.mp4": write_picture(folder / "stranger.png", first),
    }
    rows = [
        row(name, "source", prompts[name]["prompt"], s2v / name, reference_image_paths=reference)
        | {"reference_json_path": roles}
        for name, reference in references.items()
    ]
    metrics = "visual_quality,entity_fidelity"
    return commands.write_manifest(folder / "lawn.csv", rows), "--metrics", metrics


def error_rates(data, folder):
    """Two generated clips that speak English lines, and three of read Mandarin."""
    rows = commands.table(t2av(data, folder)[0])
    for entry in commands.table(data / "mandarin/transcripts.csv")[:3]:
        clip = folder / f"{entry['file']}.mp4"
        if not clip.exists():
            sound = read_sound(str(data / "mandarin" / entry["file"]), generated=False)
            write_clip(clip, [flat(128)] * (len(sound) // SAMPLE_RATE), sound=sound, fps=1)
        rows.append(row(clip.stem, "recording", f'A voice says, "{entry["text"]}"', clip))
    manifest = commands.write_manifest(folder / "error_rates.csv", rows)
    return manifest, "--metrics", "word_error_rate,character_error_rate"


def excerpts(data, folder):
    names = ("t2av/1-ovi.mp4", "mocha/SadTalker/03.mp4", "mocha/Hallo3/07.mp4")
    metrics = "content_enjoyment,content_usefulness,production_complexity"
    manifest = commands.write_manifest(folder / "excerpts.csv", excerpt_rows(data, folder, names))
    return manifest, "--metrics", f"{metrics},subject_consistency,clip_health"


def scenes(data, folder):
    """Talking heads, wide moves and cuts."""
    rows = excerpt_rows(data, folder, [f"{name}.mp4" for name in SCENES])
    return commands.write_manifest(folder / "scenes.csv", rows), "--metrics", "subject_consistency"


def small(data, folder):
    """Clips of 256 lines or fewer, as in training, where noise may pass for detail."""
    names = ("mocha/Aniportrait/11.mp4", "mocha/Hallo3/07.mp4", "references/ra2v-2/humo.mp4")
    manifest = commands.write_manifest(folder / "small.csv", excerpt_rows(data, folder, names))
    return manifest, "--metrics", "visual_quality", "--changes", "grain,noise"


def excerpt_rows(data, folder, names):
    """The first 3 s of each clip, at half size. Each has a reference to paste in."""
    rows = []
    for name in names:
        video, clip = Video(str(data / name)), folder / name.replace("/", "-")
        if not clip.exists():
            frames = video.frames_at(n / 15 for n in range(45))
            halved = (np.asarray(Image.fromarray(frame).reduce(2)) for frame in frames)
            even = (frame[len(frame) % 2 :, frame.shape[1] % 2 :] for frame in halved)
            sound = read_sound(video.path)[: 3 * SAMPLE_RATE] if has_track(video.path) else None
            write_clip(clip, even, sound=sound, fps=15)
        reference = {"reference_image_paths": data / "s2v/lawn_refs/0_woman.png"}
        rows.append(row(clip.stem, "generated", f'In {name} one says, "Hi."', clip, **reference))
    return rows


SETS = {
    build.__name__: build
    for build in (mocha, t2av, voices, impostors, lawn, error_rates, excerpts, scenes, small)
}


def searched_rows(data, _folder):
    """Each with its own prompt and references. The `ra2v` cases must keep their sound."""
    prompts = json.loads((data / "references/prompts.json").read_text())
    mocha = {one["video_path"]: one["prompt"] for one in commands.table(data / "mocha/clips.csv")}
    for name in SEARCHED:
        source, case, last = name.split("/")
        clip = data / f"{name}.mp4"
        if source == "mocha":
            yield row(last, case, mocha[f"{case}/{last}.mp4"], clip)
            continue
        pictures, voices = (sorted(clip.parent.glob(kind)) for kind in ("*.png", "*.wav"))
        yield row(case, last, prompts[case], clip) | {
            "reference_image_paths": ";".join(map(str, pictures)),
            "reference_audio_path": ";".join(map(str, voices)),
            "sound_given": case.startswith("ra2v"),
        }


def missed_rows(data, folder):
    """Lines are given to the wrong faces or changed, and most of the sounds are not there."""
    prompts = json.loads((data / "references/prompts.json").read_text())
    for name, (boxes, speakers, sounds) in MISCAST.items():
        clip = data / f"references/{name}.mp4"
        first = Image.fromarray(next(Video(str(clip)).frames([0])))
        pictures = [folder / f"{name.replace('/', '-')}-{n}.png" for n in range(len(boxes))]
        for box, picture in zip(boxes, pictures, strict=True):
            first.crop(tuple(np.multiply(box, first.size * 2))).save(picture)
        lines = re.findall(r'"([^"]+)"', prompts[clip.parent.name])
        said = (
            f'@Image{speaker} says, "{re.sub(*MISSAID, line)}"'
            for speaker, line in zip(speakers, lines, strict=True)
        )
        yield row(name.replace("/", "-"), "generated", " ".join([*said, sounds]), clip) | {
            "reference_image_paths": ";".join(map(str, pictures))
        }
    for name, entry in json.loads((data / "t2av/prompts.json").read_text()).items():
        yield row(name, "generated", entry["prompt"], data / "t2av" / name)


SEARCHES = {
    "search": (searched_rows, "all,subject_consistency,clip_health"),
    "misses": (missed_rows, "source_correctness,speech_content_accuracy,audio_task_following"),
}


def search(name, data, folder, flags):
    rows_of, metrics = SEARCHES[name]
    rows = list(rows_of(data, folder / "inputs"))
    manifest = commands.write_manifest(folder / f"inputs/{name}.csv", rows)
    folder /= name
    status = probe(manifest, folder, "--metrics", metrics, "--search", str(CHAINS), *flags)
    if "--dry-run" not in flags and "--recipe" not in flags:
        print("| Metric | Chains | Room | Greatest gain | Recipe | Verdict |")
        print("|---|---|---|---|---|---|")
        for found in commands.table(folder / "search/search.csv"):
            figures = "- | - | -"
            if found["gain"]:
                room, gain = float(found["room"]), float(found["gain"])
                figures = f"{room:.2f} | {gain:+z.2f} | `{found['recipe']}`"
            print(f"| `{found['metric']}` | {found['chains']} | {figures} | {found['verdict']} |")
    return status


def probe(manifest, output, *flags):
    command = [
        *(*commands.COMMAND, "probe", "--input", manifest, "--output", output),
        *("--profile", "lite", "--judge", "none", "--clips", str(CLIPS), *flags),
    ]
    status = subprocess.run(command, stdout=sys.stderr).returncode
    if status not in (0, 1, 3, 4):
        sys.exit(status)
    return status


def row(sample_id, model_name, prompt, video_path, **more):
    names = {"sample_id": sample_id, "model_name": model_name}
    return names | {"prompt": prompt, "video_path": video_path, **more}


def print_table(folder, names):
    """The sets' pairs are pooled. Those that are no evidence stand under "Apart"."""
    cells = defaultdict(list)
    for name in names:
        for pair in commands.table(folder / name / "probe_pairs.csv"):
            change = f"{pair['change']} {pair['strength']}".strip()
            cells[pair["metric"], change, pair["expectation"]].append(pair)
    print("| Metric | Change | Expectation | Right | Median change | Worst | Apart | Verdict |")
    print("|---|---|---|---|---|---|---|---|")
    for (metric, change, must), pairs in sorted(cells.items(), key=lambda cell: cell[0][0]):
        outcomes = [pair["outcome"] for pair in pairs]
        measured = [pair for pair in pairs if pair["outcome"] in ("right", "wrong")]
        moves = [float(pair["score_change"]) for pair in measured if pair["score_change"]]
        worst = max(moves, key=abs if must == Must.HOLD else float, default=None)
        figures = f"{median(moves):+z.2f} | {worst:+z.2f}" if moves else "- | -"
        others = sorted(set(outcomes) - {"right", "wrong"})
        apart = ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in others)
        right, verdict = outcomes.count("right"), "unmeasured"
        if measured:
            passed = right / len(measured) >= (CAUGHT_SHARE if must == Must.FALL else 1)
            verdict = "passed" if passed else "**fooled**"
        cell = f"{metric} | {change} | {must} | {right} of {len(measured)}"
        print(f"| {cell} | {figures} | {apart} | {verdict} |")


def main(words):
    split = words.index("--") if "--" in words else len(words)
    is_search = split == 2 and words[1] in SEARCHES
    if not split or not (is_search or set(words[1:split]) <= SETS.keys()):
        sys.exit(f"{__doc__}\nThe sets are {', '.join(SETS)}.")
    folder, names, flags = Path(words[0]).absolute(), words[1:split] or SETS, words[split + 1 :]
    data, inputs = shared_folder() / "data", folder / "inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    if is_search:
        sys.exit(search(words[1], data, folder, flags))
    statuses = []
    for name in names:
        manifest, *choices = SETS[name](data, inputs)
        statuses.append(probe(manifest, folder / name, *choices, *flags))
    if "--dry-run" not in flags:
        print_table(folder, names)
    sys.exit(max(statuses))


if __name__ == "__main__":
    main(sys.argv[1:])
