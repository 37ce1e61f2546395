"""The C++ client as a stranger gets it: built without the server, installed, found and used."""

import shutil
import subprocess

from support.relay import ROOT


def cmake(*arguments):
    result = subprocess.run(["cmake", *map(str, arguments)], capture_output=True, text=True,
                            timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr


def build(source, folder, *definitions):
    # Unoptimised and in batches, since the build is most of this test's time.
    cmake("-S", source, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
          "-DCMAKE_UNITY_BUILD=ON", *definitions)
    cmake("--build", folder)


def test_the_example_builds_against_the_installed_library_and_meets_another(tmp_path, relay):
    build(ROOT, tmp_path / "library", "-DHIROBA_SERVER=OFF")
    cmake("--install", tmp_path / "library", "--component", "client", "--prefix", tmp_path / "old")
    shutil.rmtree(tmp_path / "library")
    prefix = (tmp_path / "old").rename(tmp_path / "moved")
    assert not [file for file in prefix.rglob("*.cmake") if str(ROOT) in file.read_text()]
    build(ROOT / "examples/cpp", tmp_path / "hello", f"-DCMAKE_PREFIX_PATH={prefix}")

    programs = [subprocess.Popen([tmp_path / "hello/hello", relay.url, name], encoding="utf-8",
                                 stdout=subprocess.PIPE) for name in ("Aki", "めい")]
    aki, mei = (program.communicate(timeout=60)[0] for program in programs)
    assert [program.returncode for program in programs] == [0, 0]
    assert "めい is here" in aki and "めい: hello" in aki
    assert "Aki is here" in mei and "Aki: hello" in mei
    assert "めい is at" in aki or "Aki is at" in mei

    mistyped = subprocess.run([tmp_path / "hello/hello", relay.url + '"', "Aki"], encoding="utf-8",
                              capture_output=True, timeout=60)
    assert mistyped.returncode == 1
    assert mistyped.stderr == "the URL is not hiroba://HOST:PORT/?key=KEY\n"
