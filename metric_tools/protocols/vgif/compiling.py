"""Has a model write a prompt's VGIF entry. The model writes nodes; code links the questions."""

from typing import Literal

from pydantic import BaseModel, Field

from metric_tools.contract import Code, NonBlank, Request, Response, Unscored
from metric_tools.judging.judge import Judge
from metric_tools.judging.provider import Text
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.vgif import entry
from metric_tools.protocols.vgif.entry import DIMENSIONS, RATINGS, NodeType

UNNAMED = "unnamed"  # the caller gives the entry its id, since no id may key the cache


class _Node(BaseModel):
    node_id: NonBlank
    type: NodeType
    label: NonBlank
    question: NonBlank
    presupposes: list[NonBlank]
    caused_by: list[NonBlank]
    needs: Literal["all", "any"]

    @property
    def parents(self) -> list[str]:
        return list(dict.fromkeys([*self.presupposes, *self.caused_by]))


class _Dimension(BaseModel):
    goal: NonBlank
    criteria: list[NonBlank] = Field(min_length=1)
    focus_points: list[NonBlank] = Field(min_length=1)
    anchors: list[NonBlank] = Field(min_length=len(RATINGS), max_length=len(RATINGS))


class _Written(BaseModel):
    nodes: list[_Node] = Field(min_length=1)
    cinematography: _Dimension
    purity: _Dimension
    motion_smoothness: _Dimension
    physics_adherence: _Dimension
    macro_domain: Literal[
        "Commercial & Product Showcase",
        "Narrative & Cinematic Storytelling",
        "Creative & Surreal Expression",
        "Dynamics & Physical Interaction",
        "Emotion & Atmosphere Expression",
        "Spatial Composition & Scene Orchestration",
        "Performance, Sports & Embodied Motion",
        "Travel, Nature & Living World",
    ]
    micro_domain: NonBlank


def vgif_compile(judge: Judge, request: Request) -> Response:
    prompt = request.sample.prompt
    if not prompt.strip():
        raise Unscored(Code.BAD_REQUEST, "the prompt is empty")

    def valid_entry(written: _Written) -> entry.Entry:
        made = _entry(written, prompt, judge.provider.name)
        if problems := made.problems():
            raise ValueError(f"the entry was not valid ({problems[0]})")
        return made

    shown = [Text(f"The prompt:\n{prompt}")]
    written = judge.write(shown, rubric("vgif_compile").text, _Written, valid_entry)
    return Response.done(valid_entry(written))


def _entry(written: _Written, prompt: str, model: str) -> entry.Entry:
    nodes = [
        entry.Node(node_id=n.node_id, type=n.type, label=n.label, parent_nodes=n.parents)
        for n in written.nodes
    ]
    edges = [
        entry.Edge(
            source=parent,
            target=n.node_id,
            relation="causal_dependency" if parent in n.caused_by else "solid_dependency",
        )
        for n in written.nodes
        for parent in n.parents
    ]
    dimensions = {name: _dimension(getattr(written, name)) for name in DIMENSIONS}
    domains = entry.Domains(macro_domain=written.macro_domain, micro_domain=written.micro_domain)
    return entry.Entry(
        sample_id=UNNAMED,
        prompt=prompt,
        model_written=True,
        written_by=model,
        domain_info=domains,
        st_dag=entry.Graph(nodes=nodes, edges=edges),
        original_qa_pairs=_questions(written.nodes),
        autorubric=entry.AutoRubric(dimensions=dimensions),
    )


def _questions(nodes: list[_Node]) -> list[entry.Question]:
    ids = {node.node_id: f"q{number}" for number, node in enumerate(nodes, 1)}
    questions = []
    for node in nodes:
        # An unknown parent keeps its name, for validation to report.
        parents = [ids.get(parent, parent) for parent in node.parents]
        dependency = (" OR " if node.needs == "any" else " AND ").join(parents)
        question = entry.Question(
            id=ids[node.node_id],
            node_id=node.node_id,
            type=node.type,
            question=node.question,
            dependency=dependency or "None",
        )
        questions.append(question)
    return questions


def _dimension(written: _Dimension) -> entry.Dimension:
    return entry.Dimension(
        dimension_goal=written.goal,
        prompt_specific_criteria=written.criteria,
        focus_points=written.focus_points,
        score_anchors=dict(zip(RATINGS, written.anchors, strict=True)),
    )
