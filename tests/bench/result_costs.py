"""What large results cost: a merge of many ranks, and the report of a program with many regions."""
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import EVENTS, at_most, daemon, output, show, total

RANKS = 10000


def measure(*command: str, stdout: str = os.devnull, **settings: str) -> tuple[float, float]:
    """The command's CPU seconds, and the most MB that it had resident."""
    with open(stdout, "w") as file:
        child = subprocess.Popen(command, stdout=file, env={**os.environ, **settings})
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def write_ranks(folder: str) -> None:
    """Copies of one real report, each with its own rank and values."""
    with daemon():
        measure("many-paths", "1", "10", PC_EVENTS=EVENTS, PC_OUTPUT=f"{folder}/model")
    report = json.loads(Path(folder, "model").read_text())
    for rank in range(RANKS):
        report["rank"] = rank
        for region in report["regions"]:
            for count in region["counts"] + region["threads"][0]["counts"]:
                count["value"] = rank * 7919 % 100003
        Path(folder, f"{rank}.json").write_text(json.dumps(report, separators=(",", ":")))


def merge() -> None:
    """pcctl report of 10,000 ranks, each with 10 regions and four events; medians of 3 runs"""
    with tempfile.TemporaryDirectory() as folder:
        write_ranks(folder)
        for name, options in ("a table", []), ("JSON", ["--json"]):
            runs = [measure("pcctl", "report", *options, folder) for _ in range(3)]
            seconds, megabytes = map(statistics.median, zip(*runs))
            show(f"CPU time, as {name}", f"{seconds:.2f} s")
            show(f"peak memory, as {name}", f"{megabytes:.0f} MB", at_most(megabytes, 200))


def exit_report() -> None:
    """What writing its report adds to a program with 64 threads, 1,000 paths and four events"""
    with tempfile.TemporaryDirectory() as folder, daemon():
        _, peak = measure("many-paths", "64", "1000", stdout=f"{folder}/before", PC_EVENTS=EVENTS,
                          PC_OUTPUT=f"{folder}/report.json")
        growth = peak - int(Path(folder, "before").read_text()) * 1024 / 1e6
        show("growth of the peak memory at exit", f"{growth:.0f} MB", at_most(growth, 40))


def children() -> None:
    """pcctl stat of a command that forks many children in turn, each with one call of a region"""
    for count in 10000, 100000:
        with tempfile.TemporaryDirectory() as folder, daemon() as server:
            start = time.monotonic()
            # What wait4() reports would include the memory of this process, from before the exec.
            script = f"marked repeat {count} child begin a end a; grep VmHWM /proc/$PPID/status"
            peak = int(output("pcctl", "stat", "-e", "page-faults", "--json", "-o", f"{folder}/out",
                              "sh", "-c", script).split()[1]) * 1024 / 1e6
            seconds = time.monotonic() - start
            region = json.loads(Path(folder, "out").read_text())["regions"][0]
            assert (region["calls"], region["counts"][0]["status"]) == (count, "exact")
            show(f"{count} children: time for each", f"{seconds / count * 1000:.2f} ms")
            show("  peak memory of pcctl, up to the command's end", f"{peak:.1f} MB")
            show("  of the server", f"{total([server], 'status', 'VmHWM') * 1024 / 1e6:.1f} MB")
