"""What sbatch is given for an order: its options, which hold none of the spec's text, and its script."""

from math import ceil

from scheduler.backends.engine import Order
from scheduler.backends.hosts import SpreadSettings, spread_of
from scheduler.backends.workspace import Workspace, WorkspaceSettings, words
from scheduler.fields import Name, Seconds

TIMED_OUT = 124  # The script's exit status at its time limit, and at no other time.
# Slurm signals every process of a job, and this is one that they ignore. The program alone then gets SIGTERM.
WARNING = "URG"

# Runs on each node. If a script around the program dies of the warning, what it leaves is warned next.
# A program that was warned counts as well ended, or srun would kill its peers as they checkpoint.
_TASK = """
export GRIDCOST_HOST_INDEX="$SLURM_PROCID" GRIDCOST_HOSTS="$SLURM_NNODES"
limit=$(($(date +%s) + {whole_s})) warned=
setsid timeout --foreground --kill-after={notice_s} {limit_s} "$@" & program=$!
exec 2>/dev/null
trap 'warned=${{warned:-$(date +%s)}}; kill -TERM $program' {warning} TERM
while wait $program; code=$?; kill -0 $program; do :; done
[ "$(date +%s)" -lt $limit ] || warned=${{warned:-$limit}}
if [ "$warned" ] && kill -TERM -$program; then
    while kill -0 -$program && [ "$(date +%s)" -lt $((warned + {whole_notice_s})) ]; do sleep 0.2; done
fi
kill -KILL -$program
[ "$warned" ] || exit $code
"""
_SCRIPT = """#!/bin/sh
began=$(date +%s)
export GRIDCOST_COORDINATOR="$SLURMD_NODENAME"
{exports}
{srun}
code=$?
[ $(($(date +%s) - began)) -lt {whole_s} ] || exit {timed_out}
exit $((code == {timed_out} ? 1 : code))
"""


class SlurmSettings(WorkspaceSettings, SpreadSettings):
    start_up: Seconds = 60
    teardown: Seconds = 150  # Slurm's own time limit, which backs the script's up, is up to two minutes later.

    partition: Name = ""  # If it is not named like the pool.
    account: Name = ""  # In which {team} stands for the job's team.
    qos: Name = ""
    gres: Name = "gpu"  # In which {model} stands for the chips' model, as in gpu:{model}.


def options_of(order: Order, workspace: Workspace, pool: str, settings: SlurmSettings) -> list[str]:
    spread, is_cpu = spread_of(order, settings), order.kind == "cpu"
    options = {
        "job-name": order.name,
        "partition": settings.partition or pool,
        "account": settings.account.replace("{team}", order.team),
        "qos": settings.qos,
        "nodes": spread.hosts * order.slices,
        "nodelist": ",".join(spread.names),
        "ntasks-per-node": 1,
        "cpus-per-task": spread.chips * (1 if is_cpu else settings.cores_per_chip),
        "gres": "" if is_cpu else f"{settings.gres.replace('{model}', order.model)}:{spread.chips}",
        "mem": f"{spread.memory_mib}M" if spread.memory_mib else "",
        # Slurm counts whole minutes, and may warn a minute early.
        "time": ceil((order.time_limit_s + order.notice_s) / 60) + 1,
        "signal": f"{WARNING}@{ceil(order.notice_s)}",
        "chdir": workspace.folder,
        "output": str(workspace.log).replace("%", "%%"),
    }
    return ["--no-requeue", "--ignore-pbs", *(f"--{name}={value}" for name, value in options.items() if value)]


def script_of(order: Order, workspace: Workspace) -> str:
    # To timeout, 0 means never.
    limit_s, notice_s = (f"{max(seconds, 0.001):.3f}" for seconds in (order.time_limit_s, order.notice_s))
    whole = {"whole_s": int(order.time_limit_s), "whole_notice_s": int(order.notice_s)}
    task = _TASK.format(limit_s=limit_s, notice_s=notice_s, warning=WARNING, **whole)
    srun = 'srun --kill-on-bad-exit=1 --cpus-per-task="$SLURM_CPUS_PER_TASK"'
    return _SCRIPT.format(
        exports="\n".join(workspace.exports()),
        srun=f"{srun} {words(['/bin/sh', '-c', task, 'sh', *workspace.program({})])}",
        whole_s=int(order.time_limit_s),
        timed_out=TIMED_OUT,
    )
