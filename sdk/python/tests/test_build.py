"""What the builder says before, or without, making a component."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from cubby_sdk._diagnosis import explain
from cubby_sdk.build import BuildError, Project

SDK = Path(__file__).parents[1]


def test_a_project_as_an_editor_saves_it(tmp_path):
    (tmp_path / "src/my_notes").mkdir(parents=True)
    (tmp_path / "pyproject.toml").write_bytes(
        b'\xef\xbb\xbf[project]\r\nname = "My-Notes"\r\n'
    )
    project = Project.read(tmp_path)
    assert (project.source, project.settings["module"]) == (
        tmp_path / "src",
        "my_notes",
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[project", "can't be read"),
        ("", "needs a `name`"),
        ('project.name = "a"', "There is no a.py"),
        ('project.name = "a"\ntool.cubby.includes = []', "`includes` under"),
    ],
)
def test_a_bad_project_is_explained(tmp_path, text, words):
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(BuildError, match=words):
        Project.read(tmp_path)


@pytest.mark.parametrize(
    ("missing", "files", "words"),
    [
        (
            "_lzma",
            ["/1/a.py", "/2/pluggy/a.py", "/python/lzma.py"],
            "dependency pluggy needs `_lzma`",
        ),
        ("pwd", ["/1/a.py"], "The plugin needs `pwd`, a standard module"),
        (
            "componentize_py.x",
            ["/2/pluggy/a.py"],
            "pluggy needs componentize.py, which has a nat",
        ),
        ("absent", ["/1/a.py"], "can't import `absent`"),
    ],
)
def test_a_failed_import_is_explained(missing, files, words):
    assert re.search(words, explain({"missing": missing, "files": files}, []))


def test_a_wheel_carries_the_contract_and_its_types(tmp_path):
    command = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "-t",
        "wheel",
        "-d",
        tmp_path,
    ]
    subprocess.run(command, cwd=SDK, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert (
            wheel.read("cubby_sdk/wit/plugin.wit")
            == (SDK / "../../wit/plugin.wit").read_bytes()
        )
        assert {"cubby_sdk/py.typed", "cubby_sdk/wit/wasi.wit"} <= set(wheel.namelist())
