"""What a thread's first region costs, when a whole team of threads comes to it at once."""
import ctypes
import json
import os
import statistics
import subprocess
import tempfile
import time

from harness import as_user, await_truth, daemon, descriptors, processes, show

TEAM = 256
ROUNDS = 21
FIGURES = ["the median thread's first begin", "the slowest", "until the whole team is through",
           "CPU time of the client, for each thread", "CPU time of the daemon, for each thread"]


def cpu_us(server: int) -> float:
    """Of all the daemon's processes, with the threads that have exited."""
    clock, total_ns = ctypes.c_int(), 0
    for pid in processes(server):
        assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
        total_ns += time.clock_gettime_ns(clock.value)
    return total_ns / 1000


def run_team(server: int, uid: int) -> list[float]:
    at_rest = descriptors(server)
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        command = ["prlimit", "--nofile=4096", *as_user(uid, "bench-first-region", str(TEAM))]
        before = cpu_us(server)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              env={**os.environ, "PC_OUTPUT": f"{folder}/report.json"}) as team:
            assert team.stdout
            figures = [float(figure) for figure in team.stdout.readline().split()]
            figures.append((cpu_us(server) - before) / TEAM)
        with open(f"{folder}/report.json") as report:
            region, = json.load(report)["regions"]
    # A thread that was refused its counters would be through sooner.
    assert region["calls"] == TEAM and {count["status"] for count in region["counts"]} == {"exact"}
    # The daemon keeps the program's region table.
    await_truth(lambda: descriptors(server) <= at_rest + 1)
    return figures


def first_region() -> None:
    """256 threads begin their first region at once: medians of 21 interleaved runs"""
    users = {"root": 0, "a plain user": 61001}
    with daemon() as server:
        rounds = [[run_team(server, uid) for uid in users.values()] for _ in range(ROUNDS)]
    for user, runs in zip(users, zip(*rounds)):
        for name, figures in zip(FIGURES, zip(*runs)):
            show(f"{user}: {name}", f"{statistics.median(figures):,.0f} µs")
