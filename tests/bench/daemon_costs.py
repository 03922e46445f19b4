"""What the daemon and its sessions cost."""
import os
import statistics
import subprocess
import time
from pathlib import Path

from harness import EVENTS, at_most, cgroup, daemon, output, processes, show, total


def milliseconds(command: list[str]) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    pid = os.posix_spawnp(command[0], command, os.environ, file_actions=silence)
    _, status = os.waitpid(pid, 0)
    assert status == 0, command
    return (time.perf_counter() - start) * 1000


def startup() -> None:
    """The time of 'stat -- true': medians of 300 interleaved runs"""
    commands = {
        "perf stat": ["perf", "stat", "--", "true"],
        "pcctl stat": ["pcctl", "stat", "--", "true"],
        "a minimal C program": ["bench-minimal-stat", "true"],
    }
    with daemon():
        rounds = [[milliseconds(command) for command in commands.values()] for _ in range(300)]
    perf, ours, floor = medians = [statistics.median(times) for times in zip(*rounds)]
    for name, median in zip(commands, medians):
        show(name, f"{median:.2f} ms")
    show("the minimal program against perf", f"{floor / perf:.2f}")
    show("pcctl against perf", f"{ours / perf:.2f}", at_most(ours / perf, 0.25))


def switch_with_sessions(group: Path, count: int) -> float:
    ids = [output("pcctl", "start", "-e", f"{{{EVENTS}}}", "-G", str(group)) for _ in range(count)]
    cost = float(output("bench-switch", f"{group}/cgroup.procs"))
    for session in ids:
        output("pcctl", "stop", session)
    return cost


def switch_with_perf(group: Path, count: int) -> float:
    events = ["-e", f"{{{EVENTS}}}"] * count
    return float(output("perf", "stat", "-o", os.devnull, "-a", *events, "-G", group.name,
                        "--", "bench-switch", f"{group}/cgroup.procs"))


def sharing() -> None:
    """A context switch into a cgroup that has four events: medians of 15 interleaved runs"""
    with daemon(), cgroup() as group:
        rounds = [[switch_with_sessions(group, 0), switch_with_sessions(group, 1),
                   switch_with_sessions(group, 100), switch_with_perf(group, 100)]
                  for _ in range(15)]
    _, one, shared, unshared = medians = [statistics.median(costs) for costs in zip(*rounds)]
    names = ["no session", "1 session", "100 sessions", "100 groups of perf's"]
    for name, median in zip(names, medians):
        show(name, f"{median:.0f} ns")
    show("100 unshared groups against 1 session", f"{unshared / one:.2f}")
    show("100 sessions against 1", f"{shared / one:.2f}", at_most(shared / one, 1.1))


def idle() -> None:
    """The daemon at rest for 10 s, holding two sessions, after listing every event"""
    with daemon() as server, subprocess.Popen(["sleep", "12"]) as sleeper:
        pids = processes(server)
        output("pcctl", "events", "--all")
        output("pcctl", "start", "-e", EVENTS, "-a")
        output("pcctl", "start", "-e", EVENTS, "-p", str(sleeper.pid))
        time.sleep(1)
        before = total(pids, "status", r"\w+_ctxt_switches")
        time.sleep(10)
        wakeups = total(pids, "status", r"\w+_ctxt_switches") - before
        megabytes = total(pids, "smaps_rollup", "Pss") * 1024 / 1e6
    show("wake-ups", str(wakeups), at_most(wakeups, 0))
    show("proportional memory of its processes", f"{megabytes:.1f} MB", at_most(megabytes, 10))
