"""A real Slurm of one node, with 8 cores and 4 make-believe GPUs, that listens on loopback alone."""

import os
import random
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support.live import eventually

PATH = f"{os.environ['PATH']}:/usr/sbin"
CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=4000 Gres=gpu:h100:4
"""
ACCOUNTS_CONF = """
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={port}
AccountingStoragePass={folder}/munge.sock
AccountingStorageTRES=gres/gpu,gres/gpu:h100
"""
DAEMON_CONF = """
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort={port}
SlurmUser=root
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
"""


def _free_ports():
    """Below those that the system hands out, as any connection could take one of those before its daemon starts."""
    for port in random.SystemRandom().sample(range(20_000, 32_000), 1000):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        yield port


_PORTS = _free_ports()


class Slurm:
    def __init__(self, folder):
        self.folder, self.env = folder, {"PATH": PATH, "SLURM_CONF": str(folder / "slurm.conf")}

    def run(self, *command):
        """What one of Slurm's commands prints."""
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def field(self, job, name):
        return self.run("squeue", "--noheader", "--states=all", f"--jobs={job}", f"--Format={name}:")

    @contextmanager
    def daemon(self, *command):
        with (self.folder / f"{command[0]}.log").open("w") as log:
            process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            process.wait(60)


@contextmanager
def slurm_running(*settings, partition="gpu", accounts=False):
    """`settings` are further lines of slurm.conf. With `accounts`, sacct works."""
    if os.geteuid() or not all(shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch")):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        pytest.skip("Slurm listens on the address of this machine's name, which must be a loopback one")
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        slurm = Slurm(folder := Path(name))
        _configure(folder, [*settings, f"PartitionName={partition} Nodes=ALL Default=YES State=UP"])
        files = {"key-file": "munge.key", "socket": "munge.sock", "pid-file": "munge.pid", "seed-file": "munge.seed"}
        running.enter_context(slurm.daemon("munged", "-F", *(f"--{k}={folder / v}" for k, v in files.items())))
        eventually((folder / "munge.sock").exists)
        if accounts:
            _accounts_start(slurm, running)
        running.enter_context(slurm.daemon("slurmctld", "-D"))
        running.enter_context(slurm.daemon("slurmd", "-D"))
        eventually(lambda: slurm.run("sinfo", "--noheader", "--format=%T") == "idle")
        yield slurm


def _accounts_start(slurm, running):
    if not all(shutil.which(name, path=PATH) for name in ("slurmdbd", "mariadbd")):
        pytest.skip("needs Debian's slurmdbd, mariadb-server-core and mariadb-client-core")
    folder, database = slurm.folder, ["--no-defaults", f"--datadir={slurm.folder}/db", "--user=root"]
    database += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync"]
    slurm.env["MYSQL_UNIX_PORT"] = str(folder / "db.sock")
    slurm.run("mariadb-install-db", *database, "--skip-test-db")
    running.enter_context(slurm.daemon("mariadbd", *database, "--skip-networking", f"--socket={folder}/db.sock"))
    eventually((folder / "db.sock").exists)
    port = next(_PORTS)
    (folder / "slurmdbd.conf").touch(0o600)
    (folder / "slurmdbd.conf").write_text(DAEMON_CONF.format(folder=folder, port=port))
    with (folder / "slurm.conf").open("a") as conf:
        conf.write(ACCOUNTS_CONF.format(folder=folder, port=port))
    running.enter_context(slurm.daemon("slurmdbd", "-D"))
    eventually(lambda: "started" in (folder / "slurmdbd.log").read_text())


def _configure(folder, settings):
    folder.chmod(0o755)  # munged insists that anyone can reach its socket.
    ports = [next(_PORTS), next(_PORTS)]
    conf = CONF.format(host=socket.gethostname().partition(".")[0], ports=ports, folder=folder)
    (folder / "slurm.conf").write_text(conf + "\n".join(settings) + "\n")
    for index in range(4):
        (folder / f"gpu{index}").symlink_to(os.devnull)
    (folder / "gres.conf").write_text(f"Name=gpu Type=h100 File={folder}/gpu[0-3] Flags=nvidia_gpu_env\n")
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
