"""The tutorial, followed from top to bottom."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMANDS = f'python() {{ "{sys.executable}" "$@"; }}; icnsim() {{ python -m icnsim "$@"; }}\n'


def test_the_tutorial_leads_to_a_figure_and_a_table(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    for kind, code in re.findall(r"^```(py|toml|sh)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if kind != "sh":  # A file, which its first line names.
            (tmp_path / code.split()[1]).write_text(code, "utf-8")
            continue
        done = subprocess.run(
            ["sh", "-ec", COMMANDS + code],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, code + done.stderr
    assert (tmp_path / "results" / "by-cache-bytes.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "results" / "table.tex").read_text().count("Regulars (ours)") == 4
