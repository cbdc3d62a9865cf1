"""The options of dating."""

from typing import Annotated, Literal, TypedDict

from mlsupertree.options import Option
from mlsupertree.reading.tables import TableInput


class CalibrationOptions(TypedDict, total=False):
    """Dates"""

    calibrations: Annotated[
        TableInput | None,
        Option(
            None,
            "Date the tree by this table: on each line a clade's name or two of its tips, and then "
            "its age, or its least and greatest age.",
            kind="file",
        ),
    ]


class DatingOptions(CalibrationOptions, total=False):
    """Dates"""

    dates: Annotated[
        Literal["auto", "yes", "no"],
        Option(
            "auto",
            "Whether source trees whose tips line up are in units of time, and so date the result. "
            "auto takes them as dated if half of them have a root at least 1 old, or one has a "
            "root at least 3 old.",
        ),
    ]
