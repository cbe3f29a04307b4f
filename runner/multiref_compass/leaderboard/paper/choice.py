"""What a user wants in a paper's table or figure, in their order and under their names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from multiref_compass.errors import InputError, did_you_mean, some
from multiref_compass.leaderboard.standings import Board, Standings


@dataclass(frozen=True)
class Choice:
    """What is left empty means all."""

    metrics: Sequence[str] = ()
    models: Sequence[str] = ()  # each is MODEL, or MODEL=NAME
    board: str = ""
    intervals: bool = False

    def board_of(self, standings: Standings) -> Board:
        """Chosen metrics stand without their groups' means, which would cover others too."""
        board = standings.overall
        if self.board:
            board = standings.boards[known(self.board, standings.boards, "board")]
        chosen = {n: board.metrics[known(n, board.metrics, "metric")] for n in self.metrics}
        return replace(board, metrics=chosen, groups={}) if chosen else board

    def models_of(self, standings: Standings) -> dict[str, str]:
        """Those that do not compete on the board have a row only if they are named."""
        absent = () if self.models else self.board_of(standings).absent
        return display_names(self.models, [m for m in standings.models if m not in absent])


EVERYTHING = Choice()


def display_names(given: Sequence[str], models: Collection[str]) -> dict[str, str]:
    names = {}
    for text in given or models:
        model, _, name = (text, "", "") if text in models else text.partition("=")
        names[known(model.strip(), models, "model")] = name.strip() or model.strip()
    return names


def known(name: str, names: Collection[str], kind: str) -> str:
    if name not in names:
        has = some(names, 12) or "none"
        raise InputError(
            f"there is no {kind} '{name}'{did_you_mean(name, names)}; there are: {has}"
        )
    return name
