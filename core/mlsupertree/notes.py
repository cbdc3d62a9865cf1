"""What a run has to tell its user besides the result."""

import logging
from dataclasses import dataclass, field

logger = logging.getLogger("mlsupertree")


@dataclass
class Notes:
    """Messages, logged as they arise and kept for the summary and the report."""

    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        """Something was left out, merged or assumed, and the user should check it."""
        self.warnings.append(message)
        logger.warning(message)

    def remark(self, message: str) -> None:
        """A choice that the run made, or a fact about its result."""
        self.remarks.append(message)
        logger.info(message)
