import hashlib
import io
import json
import pickle
import re
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import yaml

from metric_tools.media.encoding import encoded_rgb, write_tracks
from multiref_compass.cli import serve
from multiref_compass.service.server import guard, safe_files
from multiref_compass.service.server.limits import BODIES_AT_ONCE
from multiref_compass.service.server.references import SMALLEST, References
from tests import commands
from tests.commands import wait_until
from tests.judge_server import JudgeServer
from tests.runner.service.services import (
    TOKEN,
    Caller,
    b64,
    flags,
    request,
    serving,
    started,
    variables,
)
from tests.runner.toys import Toy
from tests.workers import ROOT

MAX_BODY = 200_000
NO_FACE = '"status": "skipped", "code": "not_applicable", "reason": "no face"'


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`toy_two` needs a reference picture."""
    toy = Toy(tmp_path_factory.mktemp("served"))
    profile = yaml.safe_load((toy.folder / "toy.yaml").read_text())
    fields = ["video_path", "reference_image_paths"]
    profile["metrics"]["toy_two"] = {"fields": fields, "skip_when": ["no_visual_reference"]}
    (toy.folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    (toy.folder / "open").mkdir()
    (toy.folder / "open-not").mkdir()
    (toy.folder / "open-not/secret.mp4").write_text("score 5")
    limits = ("--max-body", f"{MAX_BODY}B", "--max-queue", 4, "--allow-path", toy.folder / "open")
    with serving(toy, "--metrics", "toy,toy_two", *limits) as caller:
        yield caller


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def test_it_speaks_unirls_json_and_keeps_no_clip(served):
    (path := served.toy.folder / "open/a.mp4").write_text("score 2")
    reply = served.score(request("score 4", ["toy"]), request(None, ["toy"], path=path))
    assert reply.results == [
        {"toy": {"score": 4, "raw_score": 8}},
        {"toy": {"score": 2, "raw_score": 4}},
    ]
    assert reply.errors == [{}, {}]
    assert served.files_held() == []
    assert json.loads(served.call("GET", "/rewards").body) == {"rewards": ["toy", "toy_two"]}
    assert json.loads(served.call("GET", "/health").body) == {"status": "ok"}


def test_withheld_output_is_the_lowest_score_and_a_failure_is_no_number(served):
    clips = ["silent", "", "fail", NO_FACE, '"status": "error"', "crash", "score 3"]
    reply = served.score(*(request(clip, ["toy"]) for clip in clips))
    assert [outcome["toy"] for outcome in reply.outcomes] == [
        *["withheld"] * 3,
        *("unscorable", "error", "error", "scored"),
    ]
    assert reply.results[:6] == [{"toy": {"score": 1}}] * 3 + [{}] * 3
    codes = [error["toy"].partition(":")[0] for error in reply.errors[3:6]]
    assert codes == ["not_applicable", "tool_failed", "worker_crashed"]
    assert reply.rows[0]["toy.reason"] == "no sound"


def test_damage_that_may_be_a_references_is_not_the_generators(served):
    picture = {"reference_image_paths": [{"b64": b64("a picture")}]}
    assert served.error(request("fail", ["toy"], **picture)).startswith("bad_media")


def test_reference_that_is_named_like_the_clip_cannot_make_it_withheld(served):
    (path := served.toy.folder / "open/generated-clip.png").write_text("a picture")
    clip = '"status": "error", "code": "bad_media", "reason": "generated-clip.png is damaged"'
    named = request(clip, ["toy"], reference_image_paths=str(path))
    assert served.error(named).startswith("bad_media")


def test_each_reward_comes_apart(served):
    reply = served.score(request("score 4", ["toy", "toy_two", "nil"]))
    assert reply.outcomes == [{"nil": "error", "toy": "scored", "toy_two": "not_applicable"}]
    assert (list(reply.results[0]), set(reply.errors[0])) == (["toy"], {"nil", "toy_two"})


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"history": []}, "needs one of video_path and video_b64"),
        ({"history": [{"text": "A cat.", "image_b64": "AAAA"}]}, "needs one of video_path"),
        ({"history": [{"video_b64": "not base64!"}]}, "not base64"),
        ({"history": [{"video_part": 0}]}, "a file is given as"),
        (request("score 5", has_sound="loud"), "has_sound is 'loud'"),
        (request("score 5", reference_image_path="a.png"), "did you mean"),
        (request("score 5", reference_image_paths=[7]), "a file is given as"),
        (request("score 5", reference_image_paths=[{"b64": ""}] * 65), "more than 64 files"),
        (request("score 5", chinese_prompt="a" * 100_001), "longer than 100,000"),
        (request("score 5", chinese_prompt="\ud83d"), "half of a character"),
        (request(npy(np.zeros((2, 4, 4, 3), np.uint8))), "give it as fps"),
        (request(npy(np.zeros((2, 4, 4, 3), np.uint8)), fps=1e-9), "last over 600 s"),
        (request(npy(np.zeros((2, 4, 4, 3))), fps=8), "not float64"),
        (request(npy(np.zeros((2, 4, 4, 3), np.uint8))[:-1], fps=8), "damaged"),
    ],
)
def test_bad_request_fails_only_itself(served, bad, cause):
    reply = served.score(bad | {"required_rewards": ["toy"]}, request("score 4", ["toy"], other=1))
    assert reply.errors[0]["toy"].startswith("bad_request") and cause in reply.errors[0]["toy"]
    assert reply.results == [{}, {"toy": {"score": 4, "raw_score": 8}}]


def test_nothing_is_unpickled(served, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    assert "uint8" in served.error(request(npy(np.array([Trap()])), ["toy"], fps=8))
    served.call("POST", "/score", pickle.dumps(Trap()), Content_Type="application/octet-stream")
    assert not (tmp_path / "sprung").exists()


def test_no_path_leads_outside_the_given_folder(served):
    inside, secret = served.toy.folder / "open", served.toy.folder / "open-not/secret.mp4"
    (inside / "link.mp4").symlink_to(secret)
    (inside / "folder").symlink_to(secret.parent)
    (inside / "frames").mkdir()
    for name in ("1.png", "2.png"):
        (inside / "frames" / name).symlink_to(secret)
    ways = [secret, secret.with_name("absent.mp4"), inside / "../open-not/secret.mp4"]
    ways += [
        inside / "link.mp4",
        inside / "folder/secret.mp4",
        f"{inside}/..\\open-not\\secret.mp4",
    ]
    for path in map(str, ways):
        assert "--allow-path" in served.error(request(None, ["toy"], path=path))
        for column in ("audio_path", "Reference Image Paths", "reference_json_path"):
            assert "--allow-path" in served.error(request("score 4", ["toy"], **{column: path}))
    assert "--allow-path" in served.error(request(None, ["toy"], path=inside / "frames"))
    other = request("score 4", ["toy"], video_path=str(secret))
    assert served.score(other).results[0]["toy"]["score"] == 4


def test_link_that_is_made_after_the_check_is_not_followed(tmp_path):
    (tmp_path / "open/clips").mkdir(parents=True)
    (tmp_path / "a.mp4").write_text("a secret")
    checked = safe_files.allowed(str(tmp_path / "open/clips/a.mp4"), [tmp_path / "open"])
    (tmp_path / "open/clips").rmdir()
    (tmp_path / "open/clips").symlink_to(tmp_path)
    with pytest.raises(safe_files.Refused, match="cannot be read"):
        safe_files.open_inside(*checked)


def test_wrong_path_url_and_playlist_are_errors_and_not_withheld_clips(served):
    assert "No such file" in served.error(request(None, ["toy"], path=served.toy.folder / "open/x"))
    assert "not fetched" in served.error(request(None, ["toy"], path=f"{served.url}/health"))
    for playlist in ("#EXTM3U\n../open-not/secret.mp4", "ffconcat version 1.0\nfile secret.mp4"):
        assert "playlist" in served.error(request(playlist, ["toy"]))


def test_small_file_that_decodes_to_too_much_is_refused(served, monkeypatch, tmp_path):
    frames = ((np.zeros((64, 64, 3), np.uint8), 0.1) for _ in range(10))
    with (tmp_path / "a.mp4").open("wb") as file:
        write_tracks(file, "mp4", [encoded_rgb(frames, "libx264", {}, "yuv420p")])
    monkeypatch.setattr(safe_files, "MOST_PIXELS", 64 * 64 * 9)
    clip = (tmp_path / "a.mp4").read_bytes()
    assert "40,960 pixels" in served.error(request(clip, ["toy"]))
    as_reference = request("score 4", ["toy"], reference_video_path={"b64": b64(clip)})
    assert "40,960 pixels" in served.error(as_reference)


def test_reference_is_sent_once_and_then_named_by_its_hash(served):
    sha256 = hashlib.sha256(b"a picture").hexdigest()
    named = request("score 4", ["toy_two"], reference_image_paths=[f"sha256:{sha256}/../../a.png"])
    assert served.score(named).errors[0]["toy_two"].startswith("unknown_reference")
    assert served.call("PUT", f"/references/{sha256}", b"another").status == 409
    assert served.call("HEAD", f"/references/{sha256}").status == 404
    assert served.call("PUT", f"/references/{sha256}", b"a picture").status == 204
    assert served.call("HEAD", f"/references/{sha256}").status == 204
    assert served.score(named).results[0]["toy_two"]["score"] == 4
    [kept] = served.files_held()
    kept.unlink()
    assert served.call("HEAD", f"/references/{sha256}").status == 404


def test_least_recently_used_reference_goes_first(tmp_path):
    references = References(tmp_path / "kept", 2 * SMALLEST)
    for name in "abc":
        (tmp_path / "new").write_text(name)
        references.keep(name, tmp_path / "new")
        references.open("a").close()
    assert sorted(path.name for path in (tmp_path / "kept").iterdir()) == ["a", "c"]


def test_large_body_is_refused_before_it_is_sent(served):
    with served.connect() as connection:
        connection.putrequest("POST", "/score")
        connection.putheader("Content-Length", MAX_BODY + 1)
        connection.endheaders()
        assert connection.getresponse().status == 413
    for method, path in (("POST", "/score"), ("PUT", f"/references/{'0' * 64}")):
        assert served.call(method, path, iter([b" " * MAX_BODY, b" "])).status == 413
    (path := served.toy.folder / "open/large.mp4").write_bytes(bytes(MAX_BODY + 1))
    assert "--max-body" in served.error(request(None, ["toy"], path=path))


def test_body_that_stalls_gives_its_place_back(served, monkeypatch):
    monkeypatch.setattr(guard, "STALL_SECONDS", 0.05)
    for method, path in (("POST", "/score"), ("PUT", f"/references/{'0' * 64}")):
        assert served.call(method, path, b"{", Content_Length="9").status == 408
    assert served.files_held() == []


def test_large_body_waits_for_an_earlier_one_but_not_for_long(served, monkeypatch):
    def seconds_beside_a_stalled_body(text):
        with served.connect() as stalled:
            headers = {"Content-Length": "99", "Part-Lengths": "99"}
            stalled.request("POST", "/score/parts", b"{", headers)
            wait_until(served.files_held)
            began = time.monotonic()
            assert served.call("POST", "/score/parts", text, Part_Lengths=len(text)).status == 200
            seconds = time.monotonic() - began
        wait_until(lambda: not list(served.root.glob("scorers/*/media/*/0")))
        return seconds

    monkeypatch.setattr(guard, "LARGE_BODY", 50)
    monkeypatch.setattr(guard, "TURN_SECONDS", 0.3)
    assert 0.29 < seconds_beside_a_stalled_body(b'{"requests": []}'.ljust(50)) < 30
    monkeypatch.setattr(guard, "TURN_SECONDS", 60)
    assert seconds_beside_a_stalled_body(b'{"requests": []}') < 30


def test_bodies_count_against_the_queue_from_their_headers(served):
    def status():
        return served.call("POST", "/score", {"requests": []}).status

    with ExitStack() as stack:
        for _ in range(BODIES_AT_ONCE):
            connection = stack.enter_context(served.connect())
            connection.request("POST", "/score", b"{", {"Content-Length": str(MAX_BODY)})
        wait_until(lambda: status() == 429)
    wait_until(lambda: status() == 200)


def test_misshapen_body_is_refused_without_an_echo(served):
    reply = served.call("POST", "/score", {"requests": [{"history": "a whole clip"}]})
    assert reply.status == 422 and b"history" in reply.body and b"whole clip" not in reply.body
    for lengths, status in (("", 400), ("2,5", 400), ("1,1,1", 422), ("2", 400), ("3", 422)):
        assert served.call("POST", "/score/parts", b"{} ", Part_Lengths=lengths).status == status
    assert served.files_held() == []


def test_full_queue_says_how_long_to_wait(served):
    with ThreadPoolExecutor() as threads:
        calls = [threads.submit(served.score, request(f"wait 1.{n}", ["toy"])) for n in range(4)]
        wait_until(lambda: len(served.files_held()) == 4)
        refused = served.call("POST", "/score", {"requests": [request("score 4")]})
        health = served.call("GET", "/health")
        served.open_gates()
        assert [call.result().results[0]["toy"]["score"] for call in calls] == [1, 1.1, 1.2, 1.3]
    assert (refused.status, health.status) == (429, 200) and int(refused.headers["Retry-After"]) > 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example:8770"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:8770"}, 200),
    ],
)
def test_no_web_page_but_its_own_can_call_it(served, headers, status):
    assert served.call("POST", "/score", {"requests": []}, **headers).status == status


def test_openapi_page_names_no_other_host(served):
    page = served.call("GET", "/docs").body.decode()
    assert "/docs-files/swagger-ui-bundle.js" in page and "://" not in page
    assert served.call("GET", "/docs-files/swagger-ui.css").status == 200
    assert "/score" in json.loads(served.call("GET", "/openapi.json").body)["paths"]


def test_token_is_needed_and_reaches_no_worker(toy):
    with serving(toy, token=TOKEN) as served:
        for given in ({}, {"Authorization": f"Bearer {TOKEN}x"}, {"Authorization": TOKEN}):
            assert served.call("POST", "/score", {"requests": []}, **given).status == 401
            assert served.call("HEAD", f"/references/{'0' * 64}", **given).status == 401
        assert served.call("GET", "/health").status == 200
        right = {"Authorization": f"Bearer {TOKEN}", "Host": "rewards.example"}
        [row] = served.score(request("inspect"), **right).rows
    assert "MULTIREF_COMPASS_CACHE_ROOT" in row["toy.details"] and TOKEN not in row["toy.details"]


def test_what_is_unsafe_or_cannot_work_is_refused_at_the_start(toy):
    def refusal(*more, token="", **keys):
        env = variables(toy, token) | keys
        return commands.run("serve", *flags(toy, *more), status=2, env=env).output

    assert "needs a token" in refusal("--host", "0.0.0.0")
    assert "16 or more" in refusal(token="short")
    judged = ("--profile", "reference", "--metrics", "anatomical_consistency", "--judge", "gemini")
    assert "GEMINI_API_KEY" in refusal(*judged)
    assert "--max-cost" in refusal(*judged, GEMINI_API_KEY="never-sent")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in refusal("--port", taken.getsockname()[1])
    assert list(toy.folder.glob("root/scorers/*")) == []


def test_compose_runs_a_valid_command_and_publishes_it_on_the_loopback_alone():
    text = (ROOT / "compose/service.yaml").read_text()
    [rewards] = yaml.safe_load(re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text))["services"].values()
    name, *words = rewards["command"]
    port = serve.command.make_context(name, words).params["port"]
    assert rewards["ports"] == [f"127.0.0.1:{port}:{port}"]
    assert ":?" in rewards["environment"][guard.TOKEN_VARIABLE]


def test_compose_passes_on_the_proxies_and_mirrors_that_the_manual_names():
    section = (ROOT / "docs/runtimes.md").read_text().split("## Proxies and mirrors")[1]
    named = set(re.findall(r"`([A-Z]+_[A-Z_]+)`", section.split("\n## ")[0]))
    rewards = yaml.safe_load((ROOT / "compose/service.yaml").read_text())["services"]["rewards"]
    assert named and named <= {k for k, value in rewards["environment"].items() if value is None}


@pytest.mark.sweep
def test_cache_stays_within_its_limit_and_apart_from_the_runs(toy):
    with serving(toy, "--cache-limit", "20KB") as served:
        served.score(*(request(f"score 2 {n}") for n in range(300)))
        wait_until(lambda: 0 < len(list(served.root.glob("served/tasks/*/*/*"))) < 200, 60)
    assert not (served.root / "results").exists()


@pytest.mark.sweep
def test_stop_answers_the_calls_under_way_and_a_restart_clears_up_after_a_kill(toy):
    with ThreadPoolExecutor() as threads:
        with started(*flags(toy), variables=variables(toy)) as process:
            served = Caller(process.url, toy)
            threads.submit(served.score, request("wait 2"))
            wait_until(lambda: "waiting" in served.logs())
            process.kill()
        assert served.files_held()
        with started(*flags(toy), variables=variables(toy)) as process:
            assert served.files_held() == []
            call = threads.submit(Caller(process.url, toy).score, request("wait 3"))
            wait_until(lambda: served.logs().count("waiting") == 2)
            process.send_signal(signal.SIGTERM)
            served.open_gates()
            assert call.result().results[0]["toy"]["score"] == 3
            assert process.wait(60) == 130
    assert served.files_held() == [] and "Traceback" not in process.said


@pytest.mark.sweep
def test_max_cost_holds_over_all_calls_also_when_they_come_at_once(toy, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-for-the-loopback-server")
    clips = [path.read_bytes() for path in sorted(ROOT.glob("examples/media/*/demo*.mp4"))[:5]]
    judged = [
        "--profile",
        "reference",
        "--metrics",
        "anatomical_consistency",
        "--judge",
        "gemini:m",
    ]
    judged += ["--judge-price", "m=0,1000", "--max-cost", 1e-6, "--result-cache", toy.cache]
    with (
        JudgeServer() as judge,
        started(*flags(toy, *judged, "--judge-base-url", judge.url)) as process,
        ThreadPoolExecutor() as threads,
    ):
        served = Caller(process.url, toy)
        replies = [*threads.map(served.score, map(request, clips[:4]))]
        replies.append(served.score(request(clips[4])))
    codes = [reply.rows[0]["anatomical_consistency.code"] for reply in replies]
    assert sorted(codes) == ["", *["cost_limit"] * 4] and len(judge.requests) == 1


@pytest.mark.tools
@pytest.mark.parametrize(
    ("token", "examples"), [(TOKEN, 10), pytest.param("", 100, marks=pytest.mark.sweep)]
)
def test_schemathesis_finds_no_fault(toy, token, examples):
    """Only the loopback service is called: no path is allowed, and no URL is ever fetched."""
    with started(*flags(toy), variables=variables(toy, token)) as process:
        commands.shell(
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{process.url}/openapi.json"),
            *("--checks", "all", "--max-examples", examples, "--seed", 0),
            *("--header", f"Authorization: Bearer {token or 'unused'}"),
            cwd=toy.folder,
        )
    assert "Traceback" not in process.said and TOKEN not in process.said
