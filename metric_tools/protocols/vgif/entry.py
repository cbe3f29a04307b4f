"""A VGIF entry: a prompt with its graph, its questions and its rubric (docs/vgif.md)."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from metric_tools.contract import NonBlank
from metric_tools.protocols.vgif import dependency as dependencies

MAX_QUESTIONS = 500  # an entry; published ones have 15 on average
# Each dimension of the rubric, and its short name in recorded ratings.
DIMENSIONS = {
    "cinematography": "Cin",
    "purity": "Pur",
    "motion_smoothness": "Mot",
    "physics_adherence": "Phy",
}
RATINGS = ("1", "2", "3", "4", "5")

NodeType = Literal["entity", "attribute", "location", "action", "state", "causal"]
QuestionMode = Literal["all-at-once", "dependency-rounds"]
Half = Literal["questions", "rubric"]

_ANSWERS = dict.fromkeys(["yes", "y", "true"], "Yes") | dict.fromkeys(["no", "n", "false"], "No")


def yes_or_no(answer: object) -> str:
    letters = "".join(filter(str.isalpha, str(answer).lower()))
    if not isinstance(answer, str | bool) or letters not in _ANSWERS:
        raise ValueError(f"{repr(answer)[:40]} is neither Yes nor No")
    return _ANSWERS[letters]


def _without_chinese_gloss(domain: str) -> str:
    name, gloss = re.split(r"[(（]|$", domain, maxsplit=1)
    return name.strip() if re.search(r"[\u4e00-\u9fff]", gloss) else domain


def _in_lower_case(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


_ANY_CASE = BeforeValidator(_in_lower_case)
YesOrNo = Annotated[str, BeforeValidator(yes_or_no)]
Domain = Annotated[str, AfterValidator(_without_chinese_gloss)]


class _Part(BaseModel):
    """Keys that we do not know are ignored, and null is the same as a key left out."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


class Question(_Part):
    id: NonBlank
    node_id: str = ""
    type: Annotated[NodeType, _ANY_CASE]
    question: NonBlank
    expected_answer: YesOrNo = "Yes"
    dependency: str = "None"

    @model_validator(mode="before")
    @classmethod
    def _no_misspelt_dependency(cls, given: Any) -> Any:
        """Ignored like any unknown key, it would turn propagation off."""
        if isinstance(given, dict) and "dependency" not in given:
            for key in given:
                if "depend" in key.lower():
                    raise ValueError(f"the key '{key}' is not read; did you mean 'dependency'?")
        return given

    @cached_property
    def expression(self) -> dependencies.Expression:
        return dependencies.parse(self.dependency)

    @cached_property
    def parents(self) -> list[str]:
        return dependencies.named(self.expression)


Questions = Annotated[list[Question], Field(min_length=1, max_length=MAX_QUESTIONS)]


class Dimension(_Part):
    dimension_goal: NonBlank
    vlm_scoring_prompt: str = ""
    prompt_specific_criteria: list[str] = []
    focus_points: list[str] = []
    score_anchors: dict[str, NonBlank]

    @field_validator("score_anchors")
    @classmethod
    def _one_for_each_rating(cls, anchors: dict[str, str]) -> dict[str, str]:
        if anchors.keys() != set(RATINGS):
            raise ValueError(f"its keys must be {', '.join(RATINGS)}")
        return {rating: anchors[rating] for rating in RATINGS}


class AutoRubric(_Part):
    dimensions: dict[str, Dimension]

    @field_validator("dimensions")
    @classmethod
    def _the_four(cls, given: dict[str, Dimension]) -> dict[str, Dimension]:
        renamed = {"purity" if name == "visual_purity" else name: d for name, d in given.items()}
        if len(renamed) < len(given) or renamed.keys() != DIMENSIONS.keys():
            found = ", ".join(given) or "none"
            raise ValueError(f"they must be {', '.join(DIMENSIONS)}, but are {found}")
        return {name: renamed[name] for name in DIMENSIONS}


class Node(_Part):
    node_id: NonBlank
    type: Annotated[NodeType, _ANY_CASE]
    label: str = ""
    parent_nodes: list[str] = []


class Edge(_Part):
    source: NonBlank
    target: NonBlank
    relation: Annotated[Literal["solid_dependency", "causal_dependency"], _ANY_CASE]


class Graph(_Part):
    nodes: list[Node]
    edges: list[Edge] = []


class Domains(_Part):
    macro_domain: Domain = ""
    micro_domain: Domain = ""


class Entry(_Part):
    sample_id: NonBlank
    index: int | None = None
    prompt: NonBlank
    model_written: bool = False
    written_by: str = ""
    domain_info: Domains = Domains()
    st_dag: Graph | None = None  # checked, but never scored
    original_qa_pairs: Questions = []
    autorubric: AutoRubric | None = None

    @model_validator(mode="before")
    @classmethod
    def _legacy_questions_first(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("vlm_qa_pairs"):
            return given | {"original_qa_pairs": given["vlm_qa_pairs"]}
        return given

    @property
    def halves(self) -> set[Half]:
        given: dict[Half, object] = {"questions": self.original_qa_pairs, "rubric": self.autorubric}
        return {half for half, content in given.items() if content}

    def problems(self) -> list[str]:
        """What is wrong between its parts."""
        problems = question_problems(self.original_qa_pairs)
        if not self.halves:
            problems.append("it has neither original_qa_pairs nor autorubric")
        if self.st_dag:
            problems += _graph_problems(self.st_dag, self.original_qa_pairs)
        return problems


def depths(questions: Sequence[Question]) -> dict[str, int]:
    return dependencies.depths({question.id: question.parents for question in questions})


def rounds(questions: Sequence[Question], mode: QuestionMode) -> list[list[Question]]:
    """The questions of each call to the judge."""
    if not questions:
        return []
    if mode == "all-at-once":
        return [list(questions)]
    depth = depths(questions)
    return [[q for q in questions if depth[q.id] == d] for d in range(max(depth.values()) + 1)]


def question_problems(questions: Sequence[Question]) -> list[str]:
    problems, parents = [], {}
    for question in questions:
        if not dependencies.is_id(question.id):
            problems.append(
                f"'{question.id[:80]}' cannot be a question's id; "
                "use up to 64 letters, digits and _.- and no word such as AND"
            )
        try:
            parents[question.id] = question.parents
        except ValueError as error:
            problems.append(f"the dependency of {question.id}: {error}")
    return [*problems, *_link_problems("question", [q.id for q in questions], parents)]


def _graph_problems(graph: Graph, questions: Sequence[Question]) -> Iterator[str]:
    parents = {node.node_id: list(node.parent_nodes) for node in graph.nodes}
    for edge in graph.edges:
        if edge.target in parents:
            parents[edge.target].append(edge.source)
        else:
            yield f"an edge leads to the node {edge.target}, which does not exist"
    yield from _link_problems("node", [node.node_id for node in graph.nodes], parents)
    for question in questions:
        if question.node_id and question.node_id not in parents:
            yield f"{question.id} is about the node {question.node_id}, which does not exist"


def _link_problems(
    kind: str, ids: Iterable[str], parents: Mapping[str, list[str]]
) -> Iterator[str]:
    counts = Counter(ids)
    yield from (f"the {kind} id {id} is repeated" for id, count in counts.items() if count > 1)
    for id, its_parents in parents.items():
        for parent in dict.fromkeys(its_parents):
            if parent not in counts:
                yield f"{id} depends on the {kind} {parent}, which does not exist"
    try:
        dependencies.depths(parents)
    except ValueError as cycle:
        yield f"the {kind}s form {cycle}"
