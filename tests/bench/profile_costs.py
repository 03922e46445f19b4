"""What sampling costs the program and the daemon."""
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import at_most, daemon, lab, output, show, total

RECORDERS = {"ours": ["pcctl", "record"], "perf": ["perf", "record", "-qgNB"]}


def recorder(tool: str, path: str) -> list[str]:
    return [*RECORDERS[tool], "-e", "cpu-clock:u", "-F", "1000", "-o", path, "--"]


def median_and_interval(values: list[float]) -> str:
    """The 95% interval of a median runs between two ranks, whatever the distribution."""
    ordered = sorted(values)
    low = int(len(values) / 2 - 0.98 * len(values) ** 0.5)
    return f"{statistics.median(values):.3f}% ({ordered[low]:.3f} to {ordered[-1 - low]:.3f})"


def cpu_percent(pid: int, seconds: float) -> float:
    def nanoseconds() -> int:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])

    before = nanoseconds()
    time.sleep(seconds)
    return (nanoseconds() - before) / seconds / 1e7


def reader() -> None:
    """The share of a CPU that goes into emptying rings, while one thread is sampled at 1 kHz"""
    with daemon() as server, tempfile.NamedTemporaryFile() as file:
        for tool in RECORDERS:
            with subprocess.Popen([*recorder(tool, file.name), "timeout", "12", "sampled", "time",
                                   str(10 ** 12)], stderr=subprocess.DEVNULL) as running:
                time.sleep(1)
                share = cpu_percent(server if tool == "ours" else running.pid, 10)
            show("pcd" if tool == "ours" else "perf record", f"{share:.3f}%")


def slowdown() -> None:
    """A loop that times itself, sampled at 1 kHz: medians over 601 rounds, each in random order"""
    with daemon(), tempfile.NamedTemporaryFile() as file:
        tools = {"bare": [], **{tool: recorder(tool, file.name) for tool in RECORDERS}}

        def seconds(tool: str) -> float:
            return float(subprocess.run([*tools[tool], "sampled", "time", "200000000"], check=True,
                                        capture_output=True).stdout)

        rounds = [{tool: seconds(tool) for tool in random.sample(list(tools), len(tools))}
                  for _ in range(601)]

    def slower(tool: str, than: str) -> list[float]:
        return [100 * (times[tool] / times[than] - 1) for times in rounds]

    ours, gap = slower("ours", "bare"), slower("ours", "perf")
    show("slower under perf record", median_and_interval(slower("perf", "bare")))
    show("slower under pcctl record", median_and_interval(ours),
         at_most(statistics.median(ours), 2))
    show("and than under perf record", median_and_interval(gap), at_most(statistics.median(gap), 0))


def analyze() -> None:
    """Programs that time themselves, under analyze and under record: medians over 101 rounds"""
    programs = {"one thread for 0.5 s": ["1", "1", "500000"],
                "two threads, regions of 1 ms": ["2", "500", "1000"],
                "two threads, regions of 20 us": ["2", "25000", "20"],
                "two threads, regions of 2 us": ["2", "200000", "2"]}
    with daemon(), tempfile.NamedTemporaryFile() as file:
        tools = {"record": ["pcctl", "record", "-o", file.name, "--"],
                 "analyze": ["pcctl", "analyze", "--"]}
        for name, arguments in programs.items():
            def seconds(tool: str) -> float:
                return float(subprocess.run([*tools[tool], "bench-parallel", *arguments],
                                            check=True, capture_output=True).stdout)

            rounds = [{tool: seconds(tool) for tool in random.sample(list(tools), len(tools))}
                      for _ in range(101)]
            gap = [100 * (times["analyze"] / times["record"] - 1) for times in rounds]
            show(name, median_and_interval(gap), at_most(statistics.median(gap), 1))


def analyze_in_lab() -> None:
    """A loop of 4 s on one emulated CPU that it shares with pcd and pcctl, with hardware events"""
    script = """. /opt/source/tests/lab/guest.sh
        work_in_memory
        start_pcd
        as_user pcctl record -o out -- pcctl stat -e cs -o record.json -- work loop 2000000000
        as_user pcctl analyze -o out -- pcctl stat -e cs -o analyze.json -- work loop 2000000000
        """
    with lab(f"exec 2>/dev/null\n{script}", LAB_MODEL="zen5") as folder:
        record_ns, analyze_ns = (json.loads((folder / f"{tool}.json").read_text())["elapsed_ns"]
                                 for tool in ("record", "analyze"))
    gap = 100 * (analyze_ns / record_ns - 1)
    show("slower than under record", f"{gap:.2f}%", at_most(gap, 1))


def memory() -> None:
    """The daemon's anonymous memory, while four threads are sampled at 4 kHz for 20 s"""
    with daemon() as server, tempfile.NamedTemporaryFile() as file:
        with subprocess.Popen(["pcctl", "record", "-F", "4000", "-o", file.name, "--", "sampled",
                               "split", "20000000000"], stderr=subprocess.DEVNULL) as running:
            time.sleep(2)
            before = total([server], "status", "RssAnon")
            time.sleep(18)
            growth = total([server], "status", "RssAnon") - before
            running.terminate()
        show("samples", str(json.loads(output("pcctl", "report", "--json", file.name))["samples"]))
    show("growth after the first 2 s", f"{growth} KiB")
