"""The C# core by itself, on a fake clock, and the package as Unity will find it."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "clients/unity"


def test_core(core_test, run_csharp):
    run_csharp(core_test, VECTORS=str(ROOT / "tests/vectors"))


def test_every_asset_has_a_meta_file_with_a_guid_of_its_own():
    # Unity ignores an asset with none, since it cannot write to a package that came from git.
    paths = set(PACKAGE.rglob("*"))
    metas = {path for path in paths if path.suffix == ".meta"}
    assets = {path for path in paths - metas if not path.name.endswith("~")}
    assert {meta.with_suffix("") for meta in metas} == assets
    guids = {re.search(r"^guid: (\w{32})$", meta.read_text(), re.M)[1] for meta in metas}
    assert len(guids) == len(metas)


def test_the_manifest_has_the_projects_version_and_names_samples_that_exist():
    manifest = json.loads((PACKAGE / "package.json").read_text())
    assert f"project(hiroba VERSION {manifest['version']} " in (ROOT / "CMakeLists.txt").read_text()
    assert (PACKAGE / manifest["samples"][0]["path"] / "CapsuleRoom.cs").exists()
