"""What the back ends that run plain processes share. Two of Debian's idle accounts stand for the teams' users."""

import json
import os
import pwd
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.scheduler.backends.rig import PRINTED, Given, Rig

TEAMS = {"vision": "games", "speech": "news"}
USERS = ",".join(f"{team}={user}" for team, user in TEAMS.items())
PYTHON = "/usr/bin/python3"  # Any user can run it.
PROGRAM = f"""
import json, os, pathlib, pwd, signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: print("warned", flush=True) or "STUBBORN" in os.environ or sys.exit(0))
print({PRINTED!r}, flush=True)
name = os.environ["GRIDCOST_TOKEN"].split(".")[1]
pathlib.Path("draft").write_text(json.dumps([sys.argv[1:], dict(os.environ), pwd.getpwuid(os.getuid()).pw_name]))
os.rename("draft", name + ".given")
while not os.path.islink(name + ".exit"):
    time.sleep(0.05)
sys.exit(int(os.readlink(name + ".exit")))
"""


class ProcessRig(Rig):
    model, identity = "h100", TEAMS["vision"]
    spec = {"command": [PYTHON, "-I", "-S", "-c", PROGRAM]}

    def __init__(self, folder):
        self.folder, self.settings = folder, {"folder": f"{folder}/{{user}}"}

    def processes(self):
        """Those that work in this rig's folders."""
        found = psutil.process_iter(["cwd"])
        return [each for each in found if Path(each.info["cwd"] or "/").is_relative_to(self.folder)]

    def running(self):
        names = []
        for each in self.processes():
            with suppress(psutil.NoSuchProcess):
                if each.cmdline()[:1] == [PYTHON] and (env := each.environ()):
                    names.append(env["GRIDCOST_TOKEN"].split(".")[1])
        return names

    def exit(self, name, code):
        self._given_file(name).with_suffix(".exit").symlink_to(str(code))

    def given(self, name):
        return (path := self._given_file(name)) and Given(*json.loads(path.read_text()))

    def secret_put(self, team, name, value):
        path = self.folder / TEAMS[team] / "secrets" / name
        path.parent.mkdir(mode=0o700)
        path.write_text(f"{value}\n")
        shutil.chown(path.parent, TEAMS[team])
        return name

    def _given_file(self, name):
        return next(self.folder.glob(f"*/jobs/*/{name}.given"), None)


@contextmanager
def users_folder():
    """A folder that holds one for each team's user. pytest's own cannot be entered by them."""
    if os.geteuid() or not {entry.pw_name for entry in pwd.getpwall()}.issuperset(TEAMS.values()):
        pytest.skip("needs root, on Debian")
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        for user in TEAMS.values():
            Path(name, user).mkdir()
            shutil.chown(Path(name, user), user)
        yield Path(name)
