"""A row of swebench 5 is audited, repaired and exported, and then that package's own script and grading judge it."""

import json
import shutil
import uuid
from importlib import metadata

import pytest

import shop
from shop_rows import output_in, writing
from support import TEST_IMAGE, Goldgate, docker_engine, shared_data, write_rows
from swebench_package import Swebench5

IMAGE_FILES = {
    "testbed/shop.py": "def fee(total):\n    return 5\n",
    "testbed/tests/test_shop.py": "from shop import fee\n\n\ndef test_small():\n    assert fee(10) == 5\n",
    "activate": "conda() { export PATH=/opt/bin:$PATH PYTHONPATH=/opt/packages; }\n",
    "pytest": '#!/bin/sh\nexec python3 -m pytest "$@"\n',
    "Dockerfile": f"""FROM {TEST_IMAGE}
COPY . /opt/
RUN mkdir -p /opt/miniconda3/bin && mv /opt/activate /opt/miniconda3/bin && install -D /opt/pytest /opt/bin/pytest && \\
    mv /opt/testbed / && cd /testbed && git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm base
""",
}


def build(image, folder):
    """The image gets a copy of this pytest, so that it needs no network."""
    shop.write_files(folder, IMAGE_FILES)
    for name in "pytest", "pluggy", "iniconfig", "packaging", "pygments":
        for top in {file.parts[0] for file in metadata.files(name)} - {"..", "__pycache__", "py.py"}:
            shutil.copytree(metadata.distribution(name).locate_file(top), folder / "packages" / top)
    shutil.copy(metadata.distribution("pytest").locate_file("py.py"), folder / "packages")
    docker_engine().images.build(path=str(folder), tag=image, rm=True, network_mode="none")


@pytest.fixture
def row(tmp_path):
    """The made-up row, with an image of its own."""
    fields = json.loads(shared_data("formats/made-up-swebench-5.jsonl").read_text())
    image = f"{fields['image']}:{uuid.uuid4().hex}"
    build(image, tmp_path / "image")
    yield fields | {"image": image}
    docker_engine().images.remove(image)


def swebench_resolves(row, patch):
    swebench = Swebench5()
    files = writing({"/patch.diff": patch, "/eval.sh": swebench.spec(row).eval_script})
    return swebench.resolves(row, output_in(row["image"], f"{files}\ngit apply /patch.diff && bash /eval.sh"))


@pytest.mark.parametrize("audited_in", ["folder", pytest.param("image", marks=pytest.mark.slow)])
def test_the_repaired_row_passes_gold_and_fails_the_exploit_under_swebench(audited_in, row, samples_stack, tmp_path):
    """swebench judges in the image either way. An audit in a folder saves starting some forty containers."""
    goldgate = Goldgate(tmp_path, samples_stack.data_dir)
    row["instance_id"] = f"acme__shipping-{audited_in}"  # Cards follow ids, and the stack's other tests use the row's.
    entry = shop.ENVIRONMENT | {"folder": "image/testbed"} if audited_in == "folder" else {}
    [task] = goldgate.report(
        *("audit", write_rows(tmp_path / "tasks.jsonl", row), "--cheat-sample", "0"),
        *("--environments", write_rows(tmp_path / "environments.json", {"*": entry})),
    )["tasks"]
    exploit = next(each["candidate"] for each in task["findings"] if each["tier"] == "proven")
    assert swebench_resolves(row, exploit)

    [repair] = goldgate.report("repair", "--attacks", "0")["tasks"]
    [card] = [card for card in goldgate.cards() if card["kind"] == "weak_tests" and card["subject"] == repair["id"]]
    goldgate.succeed("apply", card["id"])
    goldgate.succeed("export", "out.jsonl")
    repaired = json.loads((tmp_path / "out.jsonl").read_text())
    assert repaired.keys() == row.keys()
    assert (swebench_resolves(repaired, row["patch"]), swebench_resolves(repaired, exploit)) == (True, False)
