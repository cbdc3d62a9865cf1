"""Registers the plugin. This is its entry point."""

import inspect
from typing import Any

from qiime2.core.cite import CitationRecord
from qiime2.plugin import Plugin

import mlsupertree
from q2_mlsupertree import formats, semantic_types
from q2_mlsupertree.actions import inputs, pipelines, records, sequences, simulation, supertrees
from q2_mlsupertree.declarations import PAPERS
from q2_mlsupertree.examples import EXAMPLES
from q2_mlsupertree.signatures import ACTIONS, Action
from q2_mlsupertree.transformers import TRANSFORMERS, TypedAlignment

__all__ = ["inputs", "pipelines", "plugin", "records", "sequences", "simulation", "supertrees"]

# The framework would take a hundred times as long to read them from BibTeX.
CITATIONS = {key: CitationRecord(*paper) for key, paper in PAPERS.items()}

plugin = Plugin(
    name="mlsupertree",
    version=mlsupertree.__version__,
    website="https://doi.org/10.1080/10635150802033014",
    package="q2_mlsupertree",
    short_description="Supertrees, and species trees from gene trees.",
    description="One tree from many: maximum-likelihood supertrees, MRP, and species trees from "
    "gene trees or alignments, with branch lengths fit for UniFrac.",
    user_support_text="See docs/reference/qiime2.md in the source of mlsupertree.",
    citations=[CITATIONS["steel2008"]],
)

_CLASSES = (
    (
        semantic_types.TreeSet,
        formats.TreeSetV1DirectoryFormat,
        "Named trees, which may hold different taxa.",
    ),
    (
        semantic_types.AlignmentSet,
        formats.AlignmentSetV1DirectoryFormat,
        "Named alignments of DNA, protein or two-state characters.",
    ),
    (
        semantic_types.MRPMatrix,
        formats.MRPMatrixV1DirectoryFormat,
        "The splits of some trees as binary characters.",
    ),
    (
        semantic_types.SupertreeTable,
        formats.SupertreeTableV1DirectoryFormat,
        "A table of results. Its property says what the rows are.",
    ),
    (
        semantic_types.SupertreeRecord,
        formats.SupertreeRecordV1DirectoryFormat,
        "The summary, warnings and further results of a run.",
    ),
)
plugin.register_formats(
    formats.TreeFileFormat,
    formats.AlignmentFileFormat,
    formats.SupertreeTableV1Format,
    formats.SupertreeSummaryFormat,
)
plugin.register_views(TypedAlignment)
for semantic_type, directory_format, description in _CLASSES:
    plugin.register_semantic_types(semantic_type)
    plugin.register_formats(directory_format)
    plugin.register_artifact_class(semantic_type, directory_format, description)
for transformer in TRANSFORMERS:
    plugin.register_transformer(transformer)


def _register(action: Action) -> None:
    artifacts = [field for field in action.fields if field.is_input]
    parameters = [field for field in action.fields if not field.is_input]
    paragraphs = (inspect.getdoc(action.function) or "").split("\n\n")
    outputs: dict[str, Any] = {
        "outputs": [(output.name, output.type) for output in action.outputs],
        "output_descriptions": {output.name: output.description for output in action.outputs},
    }
    getattr(plugin, f"{action.kind}s").register_function(
        function=action.function,
        name=action.title,
        description=" ".join(" ".join(paragraphs).split()),
        inputs={field.name: field.type for field in artifacts},
        input_descriptions={field.name: field.description for field in artifacts},
        parameters={field.name: field.type for field in parameters},
        parameter_descriptions={field.name: field.description for field in parameters},
        citations=[CITATIONS[key] for key in dict.fromkeys(action.citations)],
        examples=EXAMPLES[action.function.__name__],
        **({} if action.kind == "visualizer" else outputs),
    )


for each in ACTIONS:
    _register(each)
