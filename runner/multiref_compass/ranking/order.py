"""The order of names, in which step-2 comes before step-10."""

from natsort import natsort_keygen

_LONGEST = 1000  # characters that are compared by value; Python refuses a far longer number
_natural = natsort_keygen()


def by_name(name: str) -> tuple[object, str]:
    """A sort key. Names of equal value, such as 1 and 01, are ordered as text."""
    return _natural(name[:_LONGEST]), name
