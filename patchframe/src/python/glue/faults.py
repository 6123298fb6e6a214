"""The pipeline's errors and warnings."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path


class Error(Exception):
    """An error or a panic of the pipeline. `kind` is the name of its `ErrorKind`."""

    def __init__(
        self,
        message: str,
        kind: str = "Other",
        file: Path | None = None,
        row: str | None = None,
        field: str | None = None,
    ) -> None:
        super().__init__(message)
        self.kind, self.file, self.row, self.field = kind, file, row, field


class DataWarning(UserWarning):
    """Something worth knowing that did not stop the pipeline."""


take_warnings: Callable[[], list[str]] = list


def take_warnings_with(take: Callable[[], list[str]]) -> None:
    global take_warnings
    take_warnings = take


def give_warnings() -> None:
    """Issues those that have gathered, at the line that called this function's caller."""
    raised = sys.exc_info()[1]
    for message in take_warnings():
        # A file that ended the work was not left out, as its warning says.
        if not (isinstance(raised, Error) and str(raised) in message):
            warnings.warn(message, DataWarning, stacklevel=3)


def name_argument(error: BaseException, function: str, parameter: str) -> None:
    if isinstance(error, Error | TypeError | OverflowError) and len(error.args) == 1:
        error.args = (f"argument `{parameter}` of `{function}`: {error.args[0]}",)
