"""Tasks on the picture alone: anatomy, the pasted-on look, and fidelity to the references."""

from pydantic import BaseModel

from metric_tools.contract import Code, Request, Response, Sample, Unscored
from metric_tools.judging.judge import Judge
from metric_tools.judging.material import generated_clip
from metric_tools.judging.provider import Part
from metric_tools.judging.rubric import rubric
from metric_tools.protocols.multiref import material, rule
from metric_tools.protocols.multiref.items import Item, item, scored, unrated
from metric_tools.protocols.multiref.roles import declared_entities, placeholders

# Role -> its column, and what its question ids start with.
DETAIL_SECTIONS = {
    "human": ("human_detail", "H"),
    "object": ("object_detail", "O"),
    "scene": ("background_detail", "BG"),
}
BINDINGS = {
    "identity_binding": ("I2", "I3"),
    "attribute_binding": ("B1", "B3"),
    "action_binding": ("AC1", "AC2"),
}


class PasteArtifact(BaseModel):
    paste_penalty: float
    paste_artifact_score: int
    severity: str
    has_paste_artifact: bool
    reason: str
    items: list[Item]


def anatomical_consistency(judge: Judge, request: Request) -> Response:
    axes = rubric("anatomical_consistency")
    verdicts = judge.ask([generated_clip(request.sample)], axes.text, axes.questions())
    ratings = {v.question.id: rule.points(v.answer) for v in verdicts}
    return scored(rule.plain_mean(ratings.values()), [item(v) for v in verdicts], **ratings)


def paste_artifact(judge: Judge, request: Request) -> Response:
    paste = rubric("paste_artifact")
    verdicts = judge.ask(_with_references(request.sample), paste.text, paste.questions())
    overall = next(v for v in verdicts if v.question.id == "overall")
    score = int(overall.answer)
    output = PasteArtifact(
        paste_penalty=rule.PASTE_PENALTY[score],
        paste_artifact_score=score,
        severity=rule.PASTE_SEVERITY[score],
        has_paste_artifact=score < rule.YES,
        reason=overall.reason,
        items=[item(v) for v in verdicts],
    )
    return Response.done(output, reason=overall.reason)


def detail_preservation(judge: Judge, request: Request) -> Response:
    details = rubric("detail_preservation")
    shown, roles = _with_references(request.sample), _possible_roles(request.sample)
    prefixes = tuple(DETAIL_SECTIONS[role][1] for role in roles)
    questions = [q for q in details.questions() if q.id.startswith(prefixes)]
    verdicts = judge.ask(shown, details.text, questions)

    items, sections, object_failed = [], {}, False
    for role, (column, prefix) in DETAIL_SECTIONS.items():
        own = [v for v in verdicts if v.question.id.startswith(prefix)]
        points = [rule.points(v.answer) for v in own]
        gone = any(v.answer == "GONE" for v in own)
        sections[column] = rule.detail_section(points, gone=gone)
        object_failed |= role == "object" and (gone or rule.NO in points)
        items += [item(v, category=column) for v in own]
    total = rule.detail_total(sections.values(), object_failed=object_failed)
    if total is None:
        return unrated(Code.NOT_APPLICABLE, "the references hold no detail to keep", items)
    return scored(total, items, **sections)


def detail_binding(judge: Judge, request: Request) -> Response:
    binding = rubric("detail_binding")
    verdicts = judge.ask(_with_references(request.sample), binding.text, binding.questions())
    by_id = {v.question.id: v for v in verdicts}
    items = [item(by_id[id], category=column) for column, ids in BINDINGS.items() for id in ids]
    parts = {
        column: rule.mean(rule.points(by_id[id].answer) for id in ids)
        for column, ids in BINDINGS.items()
    }
    total = rule.plain_mean(parts.values())
    if total is None:
        return unrated(Code.NOT_APPLICABLE, "the prompt binds nothing to a subject", items)
    return scored(total, items, **parts)


def _with_references(sample: Sample) -> list[Part]:
    if not placeholders(sample):
        raise Unscored(Code.NOT_APPLICABLE, "the sample has no reference image or video")
    clip = generated_clip(sample)
    return [clip, *material.references(sample), *material.prompts(sample)]


def _possible_roles(sample: Sample) -> set[str]:
    """A reference with no declared role could show anything; the judge then answers N/A."""
    entities = declared_entities(sample)
    declared = {name for entity in entities for name in entity.references}
    if declared < set(placeholders(sample)):
        return set(DETAIL_SECTIONS)
    return {entity.role for entity in entities}
