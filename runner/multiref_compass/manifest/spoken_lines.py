"""The manifest's column `spoken_lines`."""

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from metric_tools.contract import NonBlank


class _Line(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    speaker: str | None = None
    text: NonBlank


_LINES = TypeAdapter(list[NonBlank | _Line])


def read_spoken_lines(cell: str) -> list[dict[str, str]]:
    try:
        lines = [_Line(text=s) if isinstance(s, str) else s for s in _LINES.validate_json(cell)]
    except ValidationError:
        example = '["Hello."] or [{"speaker": "@Image1", "text": "Hello."}]'
        raise ValueError(f"is not a JSON list like {example}: {cell[:80]}") from None
    return [{"speaker": line.speaker or "", "text": line.text} for line in lines]
