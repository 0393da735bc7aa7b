from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class StereoforgeError(Exception):
    """A problem that the user can fix. Commands and stages print its message without a traceback."""


class UnknownUnitError(StereoforgeError):
    """Numbers that could mean two things. It concerns every file of their kind, so it ends a run at the first."""


def attempt(work: Callable[[], Result]) -> Result | StereoforgeError:
    """For the work on one sample of many, whose fault is to be reported without costing the others."""
    try:
        return work()
    except UnknownUnitError:
        raise
    except StereoforgeError as error:
        return error
