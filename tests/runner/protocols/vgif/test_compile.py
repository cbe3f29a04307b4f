import pytest

from multiref_compass.protocols.vgif.entries import read_entries
from tests.commands import run


def node(number, presupposes=(), caused_by=(), needs="all"):
    return {
        "node_id": f"n{number}",
        "type": "causal" if caused_by else "entity",
        "label": f"thing {number}",
        "question": f"Is there thing {number}?",
        "presupposes": list(presupposes),
        "caused_by": list(caused_by),
        "needs": needs,
    }


SOUND = [node(1), node(2), node(3, ["n1", "n2"], needs="any"), node(4, ["n1"], ["n3"])]
CYCLIC = [node(1, ["n2"]), node(2, ["n1"])]


@pytest.fixture
def compile_prompts(tmp_path, server):
    def compile_prompts(name, text, *extra, status=0):
        (tmp_path / name).write_text(text)
        return run(
            *("vgif", "compile", "--prompts", tmp_path / name, "--output", tmp_path / "e.jsonl"),
            *("--judge", "openai:writer", "--judge-base-url", server.url),
            *("--runtime", "venv", "--result-cache", tmp_path / "cache", *extra),
            status=status,
        ).output

    return compile_prompts


def test_only_valid_entries_are_written_and_a_second_run_adds_the_rest(
    compile_prompts, server, tmp_path
):
    sheet = "sample_id,prompt,macro_domain\n007,A cat.,Pets\n007,A cat.,Pets\nb,A knot.,\n"
    server.answers = lambda call: {"nodes": CYCLIC if "A knot." in call.text else SOUND}
    said = compile_prompts("p.csv", sheet, status=1)
    assert "b: openai:writer gave no usable reply in 3 attempts" in said
    assert "a cycle" in said
    (cat,) = read_entries(tmp_path / "e.jsonl").values()
    assert (cat.sample_id, cat.prompt, cat.domain_info.macro_domain) == ("007", "A cat.", "Pets")
    assert (cat.model_written, cat.written_by) == (True, "openai:writer")
    dependencies = [question.dependency for question in cat.original_qa_pairs]
    assert dependencies == ["None", "None", "q1 OR q2", "q1 AND q3"]
    assert [edge.relation[0] for edge in cat.st_dag.edges] == ["s", "s", "s", "c"]

    server.answers = {"nodes": SOUND}
    compile_prompts("p.csv", sheet)
    assert (list(read_entries(tmp_path / "e.jsonl")), len(server.requests)) == (["007", "b"], 5)

    edited = (tmp_path / "e.jsonl").read_text().replace("thing 1?", "a cat?")
    (tmp_path / "e.jsonl").write_text(edited)
    assert "would be lost" in compile_prompts("p.csv", sheet, status=2)
    assert ((tmp_path / "e.jsonl").read_text(), len(server.requests)) == (edited, 5)


def test_a_text_file_has_a_prompt_on_each_line(compile_prompts):
    assert "about 2 calls" in compile_prompts("p.txt", "A cat, asleep.\n\nA dog.\n", "--dry-run")


def test_bad_input_and_a_local_judge_are_refused(compile_prompts):
    said = compile_prompts("p.csv", "sample_id,prompt\na,One.\na,Two.\nb,\n", status=2)
    assert "row 3: row 2 has the same id" in said
    assert "row 4: its sample_id or its prompt is empty" in said
    assert "cannot write entries" in compile_prompts("p.txt", "A.", "--judge", "local", status=2)
