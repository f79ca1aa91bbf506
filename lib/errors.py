"""The error that means "fix your input", and help with spelling."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a user's files or settings. The message names the cause and the fix."""


class SourceFailed(InputError):
    """A study's data could not be fetched or used. The other studies go on without it."""


def nearest_choice(name: object, choices: Iterable[object]) -> str:
    """A sentence that offers a choice spelt much like `name`, or else lists a few choices."""
    by_lower = {str(choice).lower(): str(choice) for choice in choices if str(choice)}
    if nearest := get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.7):
        return f"The nearest valid choice is '{by_lower[nearest[0]]}'."
    listed = ", ".join(f"'{choice}'" for choice in by_lower.values())
    return f"The choices are {listed}." if 0 < len(listed) <= 300 else ""


def refuse_unknown(names: Iterable[str], known: Collection[str], lead: str, tail: str = "") -> None:
    """Stop at the first name that is not known, quoted between `lead` and `tail`, with a hint."""
    for name in names:
        if name not in known:
            raise InputError(f"{lead} '{name}'{tail}. {nearest_choice(name, known)}")


def check_predictors(parameter: str, names: Iterable[str], predictors: Collection[str]) -> None:
    """Refuse a parameter that names anything but predictors."""
    refuse_unknown(names, predictors, f"{parameter}:", " is no predictor")
