"""A taxonomy from a table of ranks, from lineage strings, from a table of parents, or a tree."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from mlsupertree.errors import InputError
from mlsupertree.reading import Newick, files
from mlsupertree.reading.given import require_one_tree
from mlsupertree.reading.tables import Row, Sheet, is_file, read_sheet
from mlsupertree.taxonomy.hierarchy import TOP, Step, Taxonomy, key
from mlsupertree.taxonomy.ranks import HEIGHT, PREFIXES, rank_of_word, words
from mlsupertree.trees.profile import InputFile

_TREE = re.compile(rb"(?i)\s*(\[[^\]]*\]\s*)*(\(|#nexus)")
_OTT_ID = re.compile(r"(?<=.)[ _]ott[0-9]+$")
_PREFIX = re.compile(r"(sk|[a-z]|D_[0-9]+)__(.*)")
_NO_NAME = re.compile(
    r"(?i)[-?.]*|n/?a|nan|none|null|sp\.?|spp\.?|not[ _]assigned|.*incertae[ _]sedis.*"
    r"|(unclassified|unassigned|unknown|unidentified|uncultured|unplaced|environmental)([ _].*)?"
)
_NAME_HEADINGS = (
    *("canonicalname", "scientificname", "sciname", "binomial", "speciesname", "name", "taxon"),
    *("taxonname", "tip", "tiplabel", "label"),
)
_ID_HEADINGS = "uid", "taxonid", "taxid", "id"
_PARENT_HEADINGS = "parentuid", "parentnameusageid", "parenttaxid", "parentid", "parent"
TITLE_ROWS = 5  # A header is among the first so many rows.

IsTip = Callable[[str], bool]


def read_taxonomy(given: Any, is_tip: IsTip, sources: list[InputFile]) -> Taxonomy:
    """`is_tip` knows the names in the source trees, and so finds the column that has them."""
    if isinstance(given, Newick):
        given = io.StringIO(given.text)
    if not is_file(given):
        if hasattr(given, "reset_index") and given.index.dtype.kind not in "iu":
            given = given.reset_index()
        taxonomy = _from_table(read_sheet(given, "taxonomy", [], is_tip), is_tip)
    else:
        loaded = files.load(given, "taxonomy")
        sources.append(loaded.source)
        if _TREE.match(loaded.data):
            taxonomy = _from_tree(loaded)
        else:
            taxonomy = _from_table(_sheet(loaded, is_tip), is_tip)
    taxonomy.guess_ranks()
    return taxonomy


def _sheet(loaded: files.Loaded, is_tip: IsTip) -> Sheet:
    def is_known(cell: str) -> bool:
        return bool(rank_of_word(cell)) or is_tip(cell)

    # Beside tabs or commas, semicolons part the steps of a lineage and not the columns.
    text = io.StringIO(loaded.text)
    text.name = loaded.path
    return read_sheet(text, "taxonomy", [], is_known, "\t" if "\t" in loaded.text else ",; ")


def _from_tree(loaded: files.Loaded) -> Taxonomy:
    """Our own scanner keeps no labels of clades."""
    import dendropy

    schema = "nexus" if loaded.data.lstrip()[:1] == b"#" else "newick"
    try:
        trees = dendropy.TreeList.get(
            data=loaded.text,
            schema=schema,
            preserve_underscores=True,
            suppress_leaf_node_taxa=schema == "newick",
            terminating_semicolon_required=False,
        )
    except (dendropy.utility.error.DataParseError, RecursionError) as error:
        cause = files.excerpt(getattr(error, "message", "it is nested too deeply"), 200)
        raise InputError("malformed", f"{loaded.path}: this is not a tree: {cause}") from None
    require_one_tree(len(trees), "taxonomy")
    taxonomy, number = Taxonomy(), {None: TOP}
    for node in trees[0].preorder_node_iter():
        label = ((node.taxon.label if node.taxon else node.label) or "").strip()
        if node.is_internal() and re.fullmatch(r"[0-9./]*", label):
            label = ""  # It is a support value.
        name, rank = _step(_OTT_ID.sub("", label))
        number[node] = taxonomy.add(number[node.parent_node], name, rank, label)
    return taxonomy


def _step(text: str) -> Step:
    if prefixed := _PREFIX.fullmatch(text):
        return Step(prefixed[2].strip(), {**PREFIXES, "sk": "domain"}.get(prefixed[1], ""))
    return Step(text)


def _heading(cell: str) -> str:
    return re.sub(r"^\w+:|[^a-z]", "", cell.lower())  # as in dwc:taxonID


def _from_table(sheet: Sheet, is_tip: IsTip) -> Taxonomy:
    rows = [sheet.header, *sheet.rows] if sheet.header else sheet.rows
    for at, header in enumerate(rows[:TITLE_ROWS]):
        headings = [*map(_heading, header.cells)]
        body = sheet._replace(rows=rows[at + 1 :])
        if {*headings} & {*_PARENT_HEADINGS} and {*headings} & {*_NAME_HEADINGS}:
            return _from_parents(body, headings)
        if any(map(rank_of_word, headings)) and not any(";" in c for c in rows[-1].cells[:2]):
            return Taxonomy.of_lineages(_ranked_lineages(body, header, is_tip))
    if not sheet.separator and not sheet.header and all(r.cells[1:] for r in rows):
        # A mapping may give each name a list of groups.
        sheet = sheet._replace(
            rows=[r.having(r.cell(0), ";".join(r.cells[1:]) + ";") for r in rows]
        )
    lineages = [_lineage(row, sheet.separator, is_tip) for row in sheet.rows]
    if not any(lineages):
        raise sheet.error(
            sheet.rows[0] if sheet.rows else None,
            "this is not a taxonomy. Head the columns with their ranks (family, genus, species), "
            "or give lineages with semicolons between their names, or a tree with named clades",
        )
    return Taxonomy.of_lineages(lineages)


def _ranked_lineages(sheet: Sheet, header: Row, is_tip: IsTip) -> list[list[Step]]:
    ranks = [rank_of_word(_heading(cell)) for cell in header.cells]
    columns = sorted(
        (ranks.index(rank) for rank in set(ranks) - {""}), key=lambda i: -HEIGHT[ranks[i]]
    )
    # Other columns hold authors and common names, but one may hold the names of the tips.
    headings = [*map(_heading, header.cells)]
    hits = {
        i: sum(is_tip(cell) for cell in {row.cell(i) for row in sheet.rows})
        for i in range(len(ranks))
        if i not in columns
    }
    named = [headings.index(each) for each in _NAME_HEADINGS if each in headings]
    tips = [max(hits, key=hits.__getitem__)] if any(hits.values()) else named[:1]
    lineages = []
    for row in sheet.rows:
        if row.spaced and len(row.cells) != len(ranks):
            if len(row.cells) < len(ranks) or columns[-1] != len(ranks) - 1:
                raise sheet.error(row, "put tabs or commas between the columns")
            row = row.having(*row.cells[: len(ranks) - 1], " ".join(row.cells[len(ranks) - 1 :]))
        steps = [Step(_step(row.cell(i)).name, ranks[i]) for i in columns]
        if row.cells != header.cells:
            lineages.append(_with_tip(_completed(steps), *(row.cell(i) for i in tips)))
    return lineages


def _lineage(row: Row, separator: str, is_tip: IsTip) -> list[Step]:
    """From `a; b; c`, with the name of a tip before it or without. Other rows give nothing."""
    cells = row.cells
    if ";" in row.text and (row.spaced or separator == ";"):
        cells = [row.text.strip()]
    column = next((i for i, c in enumerate(cells) if ";" in c or _PREFIX.fullmatch(c)), None)
    if column is None:
        return []
    steps = [*_steps(cells[column])]
    others = cells[:column] + cells[column + 1 :]
    return _with_tip(steps, next(filter(is_tip, others), cells[0] if column else ""))


@lru_cache(maxsize=4096)  # The tips of a genus share a lineage.
def _steps(lineage: str) -> tuple[Step, ...]:
    return tuple(_completed([_step(part.strip()) for part in lineage.split(";")]))


def _completed(steps: list[Step]) -> list[Step]:
    """Without the steps that name nothing, and with each bare epithet made a whole name."""
    whole: list[Step] = []
    for name, rank in steps:
        if _NO_NAME.fullmatch(name):
            continue
        if rank in ("species", "subspecies", "variety") and name.islower() and not words(name)[1:]:
            above = [s.name for s in whole if s.rank in ("genus", "species")]
            name = " ".join([*above[-1:], name])
        whole.append(Step(name, rank))
    return whole


def _with_tip(steps: list[Step], tip: str = "") -> list[Step]:
    if not tip or not steps or key(tip) == key(steps[-1].name):
        return steps
    return [*steps, Step(tip)]


def _from_parents(sheet: Sheet, headings: list[str]) -> Taxonomy:
    """As Open Tree's taxonomy.tsv and Darwin Core have it. Without identifiers, names serve."""

    def column(*choices: str) -> int:
        return next((headings.index(each) for each in choices if each in headings), len(headings))

    name, parent = column(*_NAME_HEADINGS), column(*_PARENT_HEADINGS)
    own = column(*_ID_HEADINGS, headings[name])
    rank, status = column("rank", "taxonrank"), column("taxonomicstatus", "status")
    rows: dict[str, Row] = {}
    for row in sheet.rows:
        if re.search("(?i)synonym|misapplied|unaccepted", row.cell(status)):
            continue
        if rows.setdefault(row.cell(own), row).cell(parent) != row.cell(parent):
            raise sheet.error(row, f"{row.cell(own)} already has another parent")
    below: dict[str, list[str]] = defaultdict(list)
    for identifier, row in rows.items():
        below["" if row.cell(parent) == identifier else row.cell(parent)].append(identifier)
    taxonomy = Taxonomy()
    waiting = [
        (taxonomy.add(TOP, top if own == name else ""), top)
        for top in sorted(below.keys() - rows.keys())
    ]
    while waiting:
        node, identifier = waiting.pop()
        for child in below.get(identifier, ()):
            row = rows.pop(child)
            text = row.cell(name)
            label = f"{text}_ott{child}" if headings[own] == "uid" else text
            waiting.append((taxonomy.add(node, text, rank_of_word(row.cell(rank)), label), child))
    for row in rows.values():
        raise sheet.error(row, f"the parents of {row.cell(name)} run in a circle")
    return taxonomy
