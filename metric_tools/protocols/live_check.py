"""`doctor --live`: what a judge makes of one clip. The runner holds the right answers."""

from typing import Literal

from pydantic import BaseModel, Field

from metric_tools.contract import Request, Response
from metric_tools.judging import material
from metric_tools.judging.judge import Judge

Colour = Literal["red", "orange", "yellow", "green", "blue", "purple", "black", "white"]
TASK = (
    'The clip above shows plain colours, one after another. In "colours", list those that you '
    'see, in order; leave the list empty if you were shown no picture. In "words", write down '
    "what is said in it; leave that empty if you were given no sound. Do not guess."
)


class Noticed(BaseModel):
    colours: list[Colour] = Field(max_length=32)
    words: str


def live_check(judge: Judge, request: Request) -> Response:
    return Response.done(judge.write([material.generated_clip(request.sample)], TASK, Noticed))
