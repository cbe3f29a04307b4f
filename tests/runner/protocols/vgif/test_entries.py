import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from multiref_compass.protocols.vgif.entries import read_entries
from tests.commands import COMMAND, run
from tests.runner.protocols.vgif.entries import dimension, entry, qa_pairs, write_lines

CLEAN = [entry("007", prompt="A café – “at dusk”."), entry("NA")]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in CLEAN)


def graph(parents=(), edges=(), relation="solid_dependency", second="n2"):
    nodes = [
        {"node_id": "n1", "type": "entity", "parent_nodes": list(parents)},
        {"node_id": second, "type": "state"},
    ]
    links = [{"source": a, "target": b, "relation": relation} for a, b in edges]
    return {"nodes": nodes, "edges": links}


def with_question(**fields):
    return entry(original_qa_pairs=[qa_pairs("None")[0] | fields], st_dag=graph())


def with_dimensions(*dropped, **added):
    dimensions = entry()["autorubric"]["dimensions"] | added
    return entry(
        autorubric={"dimensions": {k: v for k, v in dimensions.items() if k not in dropped}}
    )


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
        LINES.replace('"entity"', '" Entity"').encode(),
        json.dumps(CLEAN, indent=2).encode(),
        "\n".join(json.dumps(record, indent=2) for record in CLEAN).encode(),
    ],
    ids=["bom", "utf-16 with blank lines", "case", "array", "pretty-printed"],
)
def test_entries_read_the_same_however_they_were_saved(tmp_path, content):
    (tmp_path / "saved").write_bytes(content)
    entries = read_entries(tmp_path / "saved")
    assert entries == read_entries(write_lines(tmp_path / "clean", *CLEAN))
    assert list(entries) == ["007", "NA"]


def test_the_published_file_s_older_spellings_are_read(tmp_path):
    record = with_dimensions("purity", visual_purity=dimension("x")) | {
        "vlm_qa_pairs": qa_pairs(None, "none"),
        "domain_info": {"macro_domain": "Travel (旅行)", "micro_domain": "Film (16 mm)"},
        "complexity": {"level": 3},
    }
    (read,) = read_entries(write_lines(tmp_path / "e", record)).values()
    assert [question.parents for question in read.original_qa_pairs] == [[], []]
    assert read.autorubric.dimensions["purity"].dimension_goal == "The goal of x."
    assert list(dict(read.domain_info).values()) == ["Travel", "Film (16 mm)"]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (entry("first"), "the sample_id first is already in line 1"),
        (entry(index=0), "the index 0 is already in line 1"),
        (entry(prompt=" "), "prompt: String should have at least 1"),
        (entry(dependencies=[]), "original_qa_pairs: List should have at least 1"),
        (entry(dependencies=["None"] * 501), "at most 500"),
        (entry(dependencies=["q9"]), "q1 depends on the question q9, which does not exist"),
        (entry(dependencies=["q2", "q1"]), "the questions form a cycle: q1 -> q2 -> q1"),
        (entry(dependencies=["None", "q1 OR q2"]), "a cycle: q2 -> q2"),
        (entry(dependencies=["None", "NOT q1"]), "q2: 'NOT' stands where a question's id should"),
        (entry(dependencies=["None", "None", "q1 q2"]), "'q2' stands where AND or OR should"),
        (entry(dependencies=["None", "None", "q1, q2"]), "'q1,' stands where"),
        (entry(dependencies=["None", "q1 AND"]), "it ends where"),
        (entry(dependencies=["None", "(q1"]), "a parenthesis is not closed"),
        (entry(dependencies=["None", "q1)"]), "')' stands where AND or OR should"),
        (entry(dependencies=["(" * 2000]), "deeper than the limit of 32"),
        (entry(dependencies=["(" * 10**6]), "longer than the limit of 4000"),
        (entry(original_qa_pairs=qa_pairs("None") * 2), "the question id q1 is repeated"),
        (entry(original_qa_pairs=[{"depends_on": "q1"}]), "did you mean 'dependency'?"),
        (with_question(id="or"), "'or' cannot be a question's id"),
        (with_question(type="mood"), "original_qa_pairs.0.type"),
        (with_question(expected_answer="Maybe"), "'Maybe' is neither Yes nor No"),
        (with_question(node_id="n9"), "q1 is about the node n9, which does not exist"),
        (entry(st_dag=graph(second="n1")), "the node id n1 is repeated"),
        (entry(st_dag=graph(["n9"])), "n1 depends on the node n9"),
        (entry(st_dag=graph(edges=[("n9", "n1")])), "n1 depends on the node n9"),
        (entry(st_dag=graph(edges=[("n1", "n9")])), "an edge leads to the node n9"),
        (entry(st_dag=graph(["n2"], [("n1", "n2")])), "the nodes form a cycle"),
        (entry(st_dag=graph(edges=[("n1", "n2")], relation="x")), "st_dag.edges.0.relation"),
        (with_dimensions("purity"), "they must be cinematography, purity,"),
        (with_dimensions(beauty=dimension("x")), "but are cinematography, purity,"),
        (with_dimensions(visual_purity=dimension("x")), "they must be"),
        (with_dimensions(purity=dimension("x") | {"score_anchors": {"1": "a"}}), "1, 2, 3, 4, 5"),
        ("text", "Input should be a valid dictionary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_entry_is_refused_with_its_line_and_cause(tmp_path, record, message):
    path = write_lines(tmp_path / "e.jsonl", entry("first", index=0), record)
    said = run("vgif", "validate", "--entries", path, status=2).output
    assert f"{path}: line 2" in said
    assert message in said


def test_all_problems_are_listed_at_once(tmp_path):
    path = write_lines(tmp_path / "e", entry("a", ["q7", "("]), entry("b"), {"sample_id": "c"})
    assert "has 3 problems" in run("vgif", "validate", "--entries", path, status=2).output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it has no entries"),
        (LINES + '{"sample_id": "x', "line 3, column 15: this is not JSON"),
        ("\n" + "[" * 10**5, "line 2: the JSON is nested too deeply"),
        ('{"prompt": "a", "prompt": "b"}', "the key 'prompt' stands twice"),
    ],
    ids=["empty", "cut", "deep", "repeated key"],
)
def test_a_file_that_is_not_sound_json_is_refused(tmp_path, text, message):
    (tmp_path / "e").write_text(text)
    assert message in run("vgif", "validate", "--entries", tmp_path / "e", status=2).output


def test_the_published_entries_are_valid(data):
    said = run("vgif", "validate", "--entries", data / "vgif/entries.jsonl").output.split()
    assert " ".join(said).startswith("valid entries 6 model-written 0 questions 86 most rounds 9")


class Hub(BaseHTTPRequestHandler):
    """The little of Hugging Face's API that a download needs."""

    def do_GET(self):
        listing = [{"type": "file", "path": "data/vgif_bench.jsonl", "size": 1, "oid": "0"}]
        pages = {
            "/api/datasets/owner/bench/tree/main": json.dumps(listing).encode(),
            "/datasets/owner/bench/resolve/main/data/vgif_bench.jsonl": LINES.encode(),
        }
        body = pages.get(self.path.partition("?")[0], b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", "1" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [("owner/bench", 0, "valid entries  2"), ("owner/other", 2, "download the file yourself")],
)
def test_entries_load_from_a_hugging_face_data_set(tmp_path, name, status, message):
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        env = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        words = [*COMMAND, "vgif", "validate", "--entries", f"hf://datasets/{name}"]
        process = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
        hub.shutdown()
    said = process.stdout + process.stderr
    assert (process.returncode, message in said) == (status, True), said
