"""The errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the recording or variable, the cause and the fix."""


class NotApplicable(InputError):
    """The input is sound, but this method cannot say anything about it."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unknown_name(what: str, name: object, valid: Iterable[object]) -> str:
    """A message for a name that does not exist, offering the nearest one that does."""
    by_lower_case = {str(choice).lower(): str(choice) for choice in valid}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    return f"Unknown {what} '{name}'.{hint} Choose from: {listing(by_lower_case.values(), 30)}."
