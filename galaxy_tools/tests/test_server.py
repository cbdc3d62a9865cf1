"""What the tools' own tests cannot express, on a real server."""

import csv
import io
import json
import re
import subprocess
import zipfile
from pathlib import Path

import bioblend
import pytest
import yaml

PROJECT = Path(__file__).parents[2]
TREES = (PROJECT / "test-data/inputs/base.nwk").read_text().splitlines()
WORKFLOWS = sorted((PROJECT / "galaxy_tools/workflows").glob("*.gxwf.yml"))
AWKWARD = [
    'Smith\'s "best" tree',
    "$(echo x) `echo y` $HOME; a & b",
    "../COI/16S",
    "# 3, Müller et.al",
    "--help <b> #end for \\",
]


@pytest.fixture
def command(state):
    (executable,) = state.glob("dependencies/mlsupertree/*/bin/mlsupertree")

    def run(*arguments):
        line = [executable, *map(str, arguments)]
        return subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout

    return run


@pytest.fixture
def noisy(command, tmp_path):
    """Trees with so little signal that the seed decides the supertree."""
    path = tmp_path / "noisy.nwk"
    command("simulate", "--taxa", 60, "--count", 8, "--missing", 0.5, "--scale", 0.05, "-o", path)
    return path


def rows(table):
    return list(csv.DictReader(io.StringIO(table.decode()), delimiter="\t"))


@pytest.mark.parametrize("name", ["infer", "species-tree"])
def test_a_tool_gives_the_commands_tree(history, command, noisy, name):
    trees = history.upload(("noisy.nwk", noisy.read_text()))
    inputs = {"trees": trees, "search|seed": 7, "extras": ["summary"]}
    job = history.run(name.replace("-", "_"), inputs)
    expected = command(name, noisy, "--seed", 7, "--threads", 1)
    assert history.output(job) == expected
    assert expected != command("infer", noisy, "--seed", 8)
    assert json.loads(history.output(job, "summary"))["parameters"]["threads"] == 2  # the slots


@pytest.mark.parametrize("given_as", ["datasets", "collection"])
def test_names_are_plain_text(history, given_as):
    table = io.StringIO()
    csv.writer(table, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(
        zip(AWKWARD, range(1, 6), strict=True)
    )
    names = AWKWARD if given_as == "datasets" else "abcde"
    *trees, weights = history.upload(*zip(names, TREES, strict=True), ("w", table.getvalue()))
    if given_as == "collection":
        trees = history.collect(dict(zip(AWKWARD, trees, strict=True)))
    job = history.run("infer", {"trees": trees, "reading|weights": weights, "extras": ["sources"]})
    # An apostrophe keeps a spreadsheet from taking the last name for a formula.
    found = {r["tree"].removeprefix("'"): r["weight"] for r in rows(history.output(job, "sources"))}
    # A name that is plainly a path loses its folders.
    expected = [name.removeprefix("../COI/") for name in AWKWARD]
    assert found == dict(zip(expected, "12345", strict=True))


def test_text_fields_are_plain_text(history):
    taxon = '../it\'s "é" $(echo x) `y` $HOME; \\'
    label = "'" + taxon.replace("'", "''") + "'"
    trees = history.upload(("trees", "\n".join(TREES).replace("Hurvin_longa", label)))
    pattern = "^(.*?)(?:' \"\\$\\(x\\) ../)?$"
    inputs = {"rooting|outgroup": taxon, "reading|taxon_pattern": pattern, "extras": ["summary"]}
    job = history.run("infer", {"trees": trees, **inputs})
    parameters = json.loads(history.output(job, "summary"))["parameters"]
    assert (parameters["outgroup"], parameters["taxon_pattern"]) == ([taxon], pattern)
    assert history.output(job).decode().startswith(f"({label},")


def test_the_names_of_rival_trees_are_plain_text(history):
    names = [*AWKWARD[:3], AWKWARD[0]]
    trees, *rivals = history.upload(("t", "\n".join(TREES)), *((name, TREES[0]) for name in names))
    job = history.run("compare", {"trees": [trees], "candidates": {"values": rivals}})
    # These pass through file names, which hold no slash and do not repeat.
    expected = {*AWKWARD[:2], "_COI_16S", f"{AWKWARD[0]} (dataset 4)"}
    assert {row["tree"] for row in rows(history.output(job))} == expected


def test_an_error_is_in_view_and_names_the_element(history):
    good, bad = history.upload(("a", TREES[0]), ("b", "((a,b),(c,));"))
    job = history.run("infer", {"trees": history.collect({"good": good, AWKWARD[0]: bad})})
    dataset = history.dataset(job)
    assert (job["state"], dataset["state"]) == ("error", "error")
    assert f"{AWKWARD[0]}, line 1: a tip has no name" in dataset["misc_info"]


def test_a_warning_is_in_view_and_an_error_names_the_dataset(history):
    name = AWKWARD[1]
    trees, table = history.upload(("t", "\n".join(TREES)), (name, "t_1\t1\nt_2\theavy\n"))
    inputs = {"trees": [trees], "reading|min_support": 50, "extras": []}
    warned, failed = (
        history.run("infer", inputs | more) for more in ({}, {"reading|weights": table})
    )
    shown = [history.dataset(job)["misc_info"].strip() for job in (warned, failed)]
    assert shown[0].startswith('Warning: "Least support, in percent" has no effect')
    assert shown[1].startswith(f"Error: weights/{name}, line 2")


@pytest.mark.parametrize(
    ("method", "given", "passed_over"),
    [
        ({"objective|criterion": "bayes"}, "samples", "replicates"),
        (
            {"objective|distance|metric": "quartet", "uncertainty|bootstrap": 2},
            "consensus",
            "rogues",
        ),
    ],
    ids=["bayes", "quartet"],
)
def test_all_outputs_can_be_selected_and_none_is_taken_for_source_trees(
    history, method, given, passed_over
):
    def fields(tool):
        form = history.get(f"tools/mlsupertree_{tool}/build?history_id={history.id}").json()
        return {field["name"]: field for field in form["inputs"]}

    trees = history.upload(("t", "\n".join(TREES)))
    offered = [value for _, value, _ in fields("infer")["extras"]["options"]]
    job = history.run("infer", {"trees": trees, "extras": offered, **method})
    assert job["state"] == "ok", job["stderr"]
    assert "Warning: The tree has no ages" in job["stderr"]
    assert {"report", given} <= job["outputs"].keys() and passed_over not in job["outputs"]
    score = fields("score")
    assert score["trees"]["value"] is None
    assert score["tree"]["value"]["values"][0]["id"] == job["outputs"]["output"]["id"]


def test_a_form_without_trees_starts_no_job(history):
    with pytest.raises(bioblend.ConnectionError, match="at least 1 dataset"):
        history.run("infer", {})


def test_cleaned_trees_are_plain_newick_and_keep_their_names(history, command, tmp_path):
    texts = ["(Avora_prima,Belmix_minor);", *TREES]  # The first has no vote, and is left out.
    names = ["pair", *AWKWARD]
    trees = history.collect(
        dict(zip(names, history.upload(*zip("abcdef", texts, strict=True)), strict=True))
    )
    check = history.run("check", {"trees": trees, "extras": []})
    (tmp_path / "trees").write_text("\n".join(texts))
    assert history.output(check) == command("check", tmp_path / "trees")
    job = history.run("infer", {"trees": [check["outputs"]["output"]], "extras": ["sources"]})
    found = [row["tree"].removeprefix("'") for row in rows(history.output(job, "sources"))]
    assert found == [name.removeprefix("../COI/") for name in AWKWARD]


def test_steps_that_were_saved_with_the_first_release_keep_their_rooting(history):
    unset = {"outgroup": None, "midpoint": False, "rooted": False}
    ways = {"outgroup": "Hurvin_longa"}, {"midpoint": True}, {"rooted": True}
    steps = [{"type": "data_input", "label": "Trees", "tool_state": "{}"}]
    for way in ways:
        state = {"trees": {"__class__": "ConnectedValue"}, "rooting": unset | way, "extras": None}
        steps.append(
            {
                "type": "tool",
                "tool_id": "mlsupertree_infer",
                "tool_version": "0.1.0+galaxy0",
                "tool_state": json.dumps(state),
                "input_connections": {"trees": {"id": 0, "output_name": "output"}},
            }
        )
    workflow = {"a_galaxy_workflow": "true", "format-version": "0.1", "name": "Saved"}
    workflow["annotation"] = "As release 0.1.0 exports its rooting"
    workflow["steps"] = {index: {"id": index, **step} for index, step in enumerate(steps)}
    text = (PROJECT / "test-data/inputs/iqtree_ufboot.treefile").read_text()
    (trees,) = history.upload(("t", text))
    _, jobs = history.invoke(workflow, {"Trees": trees}, allow_tool_state_corrections=True)
    flags = [re.findall("--(outgroup|midpoint|rooted)", job["command_line"]) for job in jobs]
    assert flags == [[*way] for way in ways]
    assert all("A rooted tree" in job["stderr"] for job in jobs)


def test_five_thousand_elements_stay_off_the_command_line(history):
    datasets = history.upload(*zip("abcde", TREES, strict=True))
    names = [f"orthogroup {index:04} with a long identifier" for index in range(5000)]
    trees = history.collect(dict(zip(names, datasets * 1000, strict=True)))
    job = history.run("infer", {"trees": trees, "extras": ["sources"]})
    # Copies of a dataset are one file, which counts once. The warning shows that all arrived.
    assert [row["tree"] for row in rows(history.output(job, "sources"))] == names[:5]
    assert f"{names[14]} and 4,985 more." in job["stderr"]
    assert len(job["command_line"]) < 1000


def test_an_exported_invocation_is_enough_to_repeat_it(history, noisy):
    def invoke(workflow, seed, trees):
        invocation, _ = history.invoke(workflow, {"Source trees": trees, "Seed": seed})
        tree = history.content(invocation["outputs"]["Supertree"])
        return f"invocations/{invocation['id']}", tree

    text = (PROJECT / "galaxy_tools/workflows/supertree.gxwf.yml").read_text()
    (dataset,) = history.upload(("studies", noisy.read_text()))
    path, tree = invoke(yaml.safe_load(text), 4242, history.collect({"studies": dataset}))
    assert "Download the report" in history.get(f"{path}/report").json()["markdown"]

    export = history.post(f"{path}/prepare_store_download", model_store_format="rocrate.zip")
    download = f"short_term_storage/{export['storage_request_id']}"
    history.wait(lambda: history.get(f"{download}/ready").json())
    crate = zipfile.ZipFile(io.BytesIO(history.get(download).content))
    graph = json.loads(crate.read("ro-crate-metadata.json"))["@graph"]
    (seed,) = [e["value"] for e in graph if e["@type"] == "PropertyValue" and e["name"] == "Seed"]
    jobs = {job["tool_id"]: job for job in json.loads(crate.read("jobs_attrs.txt"))}
    infer = jobs["mlsupertree_infer"]
    assert f"tool_version: {infer['tool_version']}\n" in text
    assert int(seed) == int(infer["params"]["search"]["seed"]) == 4242
    assert infer["params"]["objective"]["distance"]["metric"] == "rf"

    # The second run takes its workflow, its seed and its input from the crate.
    files = {name: crate.read(name) for name in crate.namelist()}
    assert tree in files.values()
    (workflow,) = [data for name, data in files.items() if name.endswith(".ga")]
    stored = next(data for name, data in files.items() if name.startswith("datasets/studies"))
    (dataset,) = history.upload(("studies", stored.decode()))
    trees = history.collect({"studies": dataset})
    assert invoke(json.loads(workflow), int(seed), trees)[1] == tree


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_workflow_opens_without_complaint(history, path):
    """Galaxy complains of any parameter that a step leaves unset."""
    workflow = history.post("workflows/upload", workflow=yaml.safe_load(path.read_text()))
    opened = history.get(f"workflows/{workflow['id']}/download?style=editor").json()
    assert opened["upgrade_messages"] == {}
    assert not any(step["errors"] for step in opened["steps"].values())
