"""Serves the judge's tasks with a local model, and checklists by rules."""

from pydantic import Field

from metric_tools.contract import Code, Request, Unscored
from metric_tools.judging.registry import JudgeOptions
from metric_tools.local_judge.checklists import checklist_by_rules
from metric_tools.local_judge.provider import LocalModel, LocalProvider
from metric_tools.models.device import torch_device
from metric_tools.models.weights import model_folder
from metric_tools.protocols.tasks import service_tasks
from metric_tools.serving.serve import Service

NAME = "local_judge"


class LocalOptions(JudgeOptions):
    judge: str | None = Field(None, pattern=r"^local:\S+$")  # `models` is what chooses the model
    # A run's settings for remote judges reach this tool too, and mean nothing to it.
    location: str | None = None
    timeout: float | None = None


def load(options: LocalOptions) -> LocalModel:
    name = options.required_model("judge")
    return LocalModel(name, model_folder(NAME, name), torch_device(options.device))


def provider_for(model: LocalModel, _: Request, options: LocalOptions) -> LocalProvider:
    provider = LocalProvider(model, options.fps, options.max_images)
    if options.judge not in (None, provider.name):
        reason = f"`judge` is {options.judge}, but `models.judge` is {model.name}; set both alike"
        raise Unscored(Code.BAD_REQUEST, reason)
    if options.hears:
        raise Unscored(Code.BAD_REQUEST, "a local judge cannot hear; leave out `hears`")
    return provider


service = Service(
    name=NAME,
    options=LocalOptions,
    load=load,
    tasks=service_tasks(provider_for, lambda _, sample: checklist_by_rules(sample)),
    max_in_flight=2,
)
