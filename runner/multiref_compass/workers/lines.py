"""Reads one line of a worker's output, strictly."""

from pydantic import ValidationError

from metric_tools.contract import MAX_USAGE, Code, Notice, Response
from metric_tools.serving import strict_json

_FREE_FORM = {"details", "output", "artifacts"}


def read_line(line: bytes) -> Response | Notice:
    """Raises ValidationError if it is neither. A response that cannot be trusted is an error."""
    try:
        response = Response.model_validate_json(line)
    except ValidationError as error:
        try:
            return Notice.model_validate_json(line)
        except ValidationError:
            raise error from None
    if flaw := _flaw(line, response):
        reason = f"the tool's response is malformed: {flaw}"
        return Response.unscored(Code.TOOL_FAILED, reason, id=response.id)
    return response


def _flaw(line: bytes, response: Response) -> str:
    try:
        given = strict_json.loads(line)
    except ValueError as error:
        return str(error)
    if place := strict_json.truth_taken_for_number(given, response.model_dump(exclude=_FREE_FORM)):
        return f"{place} is a truth value, not a number"
    if response.usage and not response.usage.is_possible():
        return f"each count and cost in usage must be from 0 to {MAX_USAGE:,}"
    return ""
