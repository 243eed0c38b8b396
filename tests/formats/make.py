"""Record a release's stored format: `uv run python -m tests.formats.make COMMIT NUMBER`.

`populate.py` runs on a temporary checkout of the commit, so all that is stored is what that release's code wrote.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    commit, number = sys.argv[1:]
    with tempfile.TemporaryDirectory() as checkout:
        files = subprocess.run(["git", "archive", commit], cwd=HERE.parents[1], check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], cwd=checkout, input=files.stdout, check=True)
        command = [sys.executable, "-P", HERE / "populate.py", HERE / number]
        subprocess.run(command, cwd=checkout, env=os.environ | {"PYTHONPATH": checkout}, check=True)
