"""A large file is read in pieces, and the cuts change nothing."""

import gzip
import hashlib
import io
import lzma
import random

import numpy as np
import pytest

import naive
import strategies
from mlsupertree.errors import InputError
from mlsupertree.notes import Notes
from mlsupertree.reading import batch, files, lookalikes
from mlsupertree.reading.inputs import gather

TREES = [naive.text(strategies.random_tree(random.Random(i), "ABCDEFGé")) for i in range(60)]
PLAIN = "\n".join(TREES) + "\n"
TEXTS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n\r\n"),
    "comment": f"{PLAIN}[these are left out:\n{PLAIN}]{PLAIN}",
    "weights": PLAIN + PLAIN.replace("\n", "\n[&W 2]\n") + TREES[0],
    "missing": f"{PLAIN}NA\n{PLAIN}",
    "nexus": f"{PLAIN}#NEXUS\nbegin notes;\n{PLAIN}end;\nbegin trees; tree a = {TREES[0]} end;",
    "wrapped": PLAIN.replace(",(", ",\n("),
    "faults": f"{PLAIN}(A,,B);\n{PLAIN}(A,B;\n{PLAIN}",
}


def outcome(data):
    try:
        read = gather(io.BytesIO(data), Notes(), "trees")
    except InputError as error:
        return error.message
    assert read.sources[0].sha256 == hashlib.sha256(data).hexdigest()
    return read.forest().newick, read.entries


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize("kind", TEXTS)
def test_pieces_give_what_the_whole_gives(monkeypatch, kind, pack):
    data = pack(TEXTS[kind].encode())
    whole = outcome(data)
    assert isinstance(whole, str) == (kind == "faults")
    for size in 31, 200:
        monkeypatch.setattr(files, "_CHUNK", size)
        assert len(list(files.Reader(io.BytesIO(data), "").pieces())) > 2
        assert outcome(data) == whole


def test_only_what_is_held_at_once_is_limited(monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 100)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert len(outcome(PLAIN.encode())[1]) == len(TREES)
    assert "at most 2 GiB" in outcome(b"[&U]" + PLAIN.encode())


def test_a_file_too_large_for_memory_is_known_by_its_start(monkeypatch, tmp_path):
    needs = []
    monkeypatch.setattr(files, "_CHUNK", 10_000)
    monkeypatch.setattr(batch, "require_memory", lambda need, task: needs.append(need))
    (path := tmp_path / "trees.nwk").write_text(200 * PLAIN, "utf-8")
    nodes = gather(path, Notes(), "trees").start[-1]
    assert any(need > 0.45 * batch.NODE_BYTES * nodes for need in needs[:2])
    assert max(needs) < 1.1 * batch.NODE_BYTES * nodes


def test_reading_ends_at_one_name_too_many_unless_the_tips_are_genes(monkeypatch):
    monkeypatch.setattr(batch, "MAX_TAXA", 4)
    assert "more than 4 different names" in outcome(b"(a,b,c,d,e,(unfinished")
    assert len(outcome(b"OG0000001: (a_1,b_1,c_1);\nOG0000002: (a_2,b_2,c_2);")[1]) == 2


def test_names_less_one_letter_meet_as_their_texts_would():
    rng = random.Random(1)
    texts = ["".join(rng.choices("aaabé1", k=rng.randint(6, 9))) for _ in range(300)]
    forms = [
        {text} | {text[:i] + text[i + 1 :] for i, c in enumerate(text) if c.isalpha()}
        for text in texts
    ]
    long = [i for i, text in enumerate(texts) if len(text) >= lookalikes.SHORTEST_WITH_A_TYPO]
    expected = {(a, b) for a in long for b in long if a < b and forms[a] & forms[b]}
    keys, taxa = lookalikes._less_one_letter(texts)
    assert np.bincount(taxa)[long].tolist() == [len(forms[i]) for i in long]
    assert expected and set(lookalikes._pairs(keys, taxa)) == expected
