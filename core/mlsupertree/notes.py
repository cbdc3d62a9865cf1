"""What a run has to tell its user besides the result."""

import logging
from dataclasses import dataclass, field

from mlsupertree.errors import with_keywords

logger = logging.getLogger("mlsupertree")


@dataclass
class Notes:
    """Messages, logged as they arise and kept for the summary and the report."""

    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        """Something was left out, merged or assumed, and the user should check it."""
        self.warnings.append(message)
        _log(logging.WARNING, message)

    def remark(self, message: str) -> None:
        """A choice that the run made, or a fact about its result."""
        self.remarks.append(message)
        _log(logging.INFO, message)

    def step(self, sentence: str) -> None:
        """What was done to the data, for the methods paragraph. It holds no text of the user's."""
        self.steps.append(sentence)


def _log(level: int, message: str) -> None:
    logger.log(level, with_keywords(message), extra={"with_flags": message})
