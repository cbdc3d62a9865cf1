"""A user of the Galaxy that scripts/server.sh started in the folder $GALAXY_STATE."""

import os
import time
from pathlib import Path

import pytest
from bioblend.galaxy import GalaxyInstance

PATIENCE = 1800  # seconds


class History:
    """Datasets are given and returned as the references that Galaxy's API takes."""

    def __init__(self, galaxy, name):
        self.galaxy = galaxy
        self.id = galaxy.histories.create_history(name)["id"]

    def post(self, path, **payload):
        return self.galaxy.make_post_request(f"{self.galaxy.url}/{path}", payload)

    def get(self, path):
        response = self.galaxy.make_get_request(f"{self.galaxy.url}/{path}")
        response.raise_for_status()
        return response

    def upload(self, *named_texts):
        """Galaxy guesses each type, as it does for a user."""
        elements = [
            {"src": "pasted", "paste_content": text, "name": name, "ext": "auto"}
            for name, text in named_texts
        ]
        target = {"destination": {"type": "hdas"}, "elements": elements}
        started = self.post("tools/fetch", history_id=self.id, targets=[target])
        assert self.finished(started["jobs"][0]["id"])["state"] == "ok"
        return [{"src": "hda", "id": output["id"]} for output in started["outputs"]]

    def collect(self, datasets_by_identifier):
        collection = self.post(
            "dataset_collections",
            history_id=self.id,
            collection_type="list",
            name="trees",
            copy_elements=True,
            element_identifiers=[
                {"name": name, **dataset} for name, dataset in datasets_by_identifier.items()
            ],
        )
        return {"src": "hdca", "id": collection["id"]}

    def run(self, tool, inputs):
        """The finished job."""
        if isinstance(inputs.get("trees"), list):
            inputs = {**inputs, "trees": {"values": inputs["trees"]}}
        started = self.post(
            "tools", history_id=self.id, tool_id=f"mlsupertree_{tool}", inputs=inputs
        )
        return self.finished(started["jobs"][0]["id"])

    def invoke(self, workflow, inputs, **settings):
        """Imports a workflow, and gives its invocation with the finished jobs."""
        path = f"workflows/{self.post('workflows/upload', workflow=workflow)['id']}/invocations"
        started = self.post(path, history_id=self.id, inputs=inputs, inputs_by="name", **settings)
        path = f"invocations/{started['id']}"
        self.wait(lambda: self.get(path).json()["state"] not in ("new", "ready"))
        invocation = self.get(path).json()
        steps = sorted(invocation["steps"], key=lambda step: step["order_index"])
        jobs = [self.finished(step["job_id"]) for step in steps if step["job_id"]]
        assert {job["state"] for job in jobs} == {"ok"}, [job["stderr"] for job in jobs]
        return invocation, jobs

    def finished(self, job):
        self.wait(lambda: self.get(f"jobs/{job}").json()["state"] in ("ok", "error", "paused"))
        return self.get(f"jobs/{job}?full=true").json()

    def output(self, job, name="output"):
        assert job["state"] == "ok", job["stderr"]
        return self.content(job["outputs"][name])

    def dataset(self, job):
        return self.get(f"datasets/{job['outputs']['output']['id']}").json()

    def content(self, dataset):
        return self.get(f"datasets/{dataset['id']}/display?raw=true").content

    @staticmethod
    def wait(done):
        deadline = time.monotonic() + PATIENCE
        while not done():
            assert time.monotonic() < deadline, "Galaxy did not finish"
            time.sleep(0.5)


@pytest.fixture(scope="session")
def state():
    return Path(os.environ["GALAXY_STATE"])


@pytest.fixture
def history(state, request):
    url, key = ((state / name).read_text().strip() for name in ("url", "key"))
    return History(GalaxyInstance(url, key=key), request.node.name)
