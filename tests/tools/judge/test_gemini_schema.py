from typing import Literal

from pydantic import BaseModel

from metric_tools.judging.schema import model_schema, response_schema


class Item(BaseModel):
    reason: str | None
    answer: Literal["yes", "no"]
    level: Literal[1, 2]


class Items(BaseModel):
    items: list[Item]


def test_a_batch_gets_the_older_form_with_the_reason_before_the_answer():
    names = ["reason", "answer", "level"]
    assert response_schema(model_schema(Items))["properties"]["items"]["items"] == {
        "type": "OBJECT",
        "required": names,
        "propertyOrdering": names,
        "properties": {
            "reason": {"type": "STRING", "nullable": True},
            "answer": {"type": "STRING", "enum": ["yes", "no"]},
            "level": {"type": "INTEGER"},
        },
    }
