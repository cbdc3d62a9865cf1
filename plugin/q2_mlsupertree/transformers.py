"""Conversions between formats and views."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from q2_types.feature_data import (
    AlignedDNAFASTAFormat,
    AlignedProteinFASTAFormat,
    AlignedRNAFASTAFormat,
)
from q2_types.tree import NewickFormat
from qiime2 import Metadata

import mlsupertree
from q2_mlsupertree.formats import (
    DISARMED,
    AlignmentFileFormat,
    AlignmentSetV1DirectoryFormat,
    MRPMatrixV1DirectoryFormat,
    SupertreeTableV1Format,
    TreeFileFormat,
    TreeSetV1DirectoryFormat,
)

# These hold names, and 007 is not 7.
_NAME_COLUMNS = re.compile(
    r"(only_)?tree|tree_[ab]|alignment|identical_to|same_topology_as|against"
    r"|taxon(_.)?|(taxa|neighbour)_[12]|tip|sample|name|close_to|similar_to"
    r"|clade|lineage|stands_for|outside_largest_part|intruding"
)


@dataclass(frozen=True)
class TypedAlignment:
    """One view for the three types of aligned sequences, which remembers their alphabet."""

    path: Path
    data_type: str


def _copy(file: object, folder: object) -> None:
    """Keeps the file's name, for its trees are named after it. Hidden files would be skipped."""
    source = Path(str(file))
    shutil.copyfile(source, Path(str(folder), source.name.strip(".~") or "data"))


def tree_file_to_set(file: TreeFileFormat) -> TreeSetV1DirectoryFormat:
    _copy(file, folder := TreeSetV1DirectoryFormat())
    return folder


def newick_to_set(file: NewickFormat) -> TreeSetV1DirectoryFormat:
    _copy(file, folder := TreeSetV1DirectoryFormat())
    return folder


def set_to_plain_newick(folder: TreeSetV1DirectoryFormat) -> TreeFileFormat:
    mlsupertree.write_trees(str(folder), str(file := TreeFileFormat()))
    return file


def alignment_file_to_set(file: AlignmentFileFormat) -> AlignmentSetV1DirectoryFormat:
    _copy(file, folder := AlignmentSetV1DirectoryFormat())
    return folder


def dna_to_alignment(file: AlignedDNAFASTAFormat) -> TypedAlignment:
    return TypedAlignment(Path(str(file)), "dna")


def rna_to_alignment(file: AlignedRNAFASTAFormat) -> TypedAlignment:
    return TypedAlignment(Path(str(file)), "dna")


def protein_to_alignment(file: AlignedProteinFASTAFormat) -> TypedAlignment:
    return TypedAlignment(Path(str(file)), "protein")


def table_to_frame(file: SupertreeTableV1Format) -> pd.DataFrame:
    header = pd.read_csv(str(file), sep="\t", nrows=0).columns
    frame = pd.read_csv(
        str(file),
        sep="\t",
        dtype=dict.fromkeys(filter(_NAME_COLUMNS.fullmatch, header), str),
        keep_default_na=False,  # A taxon may be called NA.
        na_values=[""],
        low_memory=False,
    )
    for name in frame.select_dtypes(exclude=["number", "bool"]).columns:
        frame[name] = frame[name].str.replace(DISARMED, "", regex=True)
    return frame


def table_to_metadata(file: SupertreeTableV1Format) -> Metadata:
    """The ids are the first column, or row numbers if that repeats."""
    frame = table_to_frame(file)
    if frame.empty:
        raise ValueError("This table has no rows, and Metadata needs at least one.")
    first = frame.columns[0]
    ids = frame.pop(first) if frame[first].is_unique else frame.index + 1
    frame.index = pd.Index(ids.astype(str), name="id")
    for name in frame.select_dtypes("number").columns:
        if np.isinf(frame[name]).any():  # Numeric metadata must be finite.
            frame[name] = frame[name].map(str, na_action="ignore")
    return Metadata(frame)


def matrix_to_frame(folder: MRPMatrixV1DirectoryFormat) -> pd.DataFrame:
    """A row for each taxon, by its real name. A missing cell is `nan`."""
    cells = np.array([np.frombuffer(row.encode(), np.uint8) for row in folder.rows()])
    values = np.where(cells == ord("?"), np.nan, cells == ord("1"))
    return pd.DataFrame(values, pd.Index(folder.names(), name="id"), range(1, cells.shape[1] + 1))


TRANSFORMERS = (
    tree_file_to_set,
    newick_to_set,
    set_to_plain_newick,
    alignment_file_to_set,
    dna_to_alignment,
    rna_to_alignment,
    protein_to_alignment,
    table_to_frame,
    table_to_metadata,
    matrix_to_frame,
)
