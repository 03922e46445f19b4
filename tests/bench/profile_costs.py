"""What sampling costs the program and the daemon."""
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import at_most, daemon, lab, output, show, total

RECORDERS = {"pcctl record": ["pcctl", "record"],
             "pcctl record --call-graph fp": ["pcctl", "record", "--call-graph", "fp"],
             "perf record --call-graph dwarf": ["perf", "record", "-qNB", "--call-graph", "dwarf"]}
OURS, OURS_BY_FRAME_POINTERS, PERF = RECORDERS


def recorder(tool: str, path: str, *options: str) -> list[str]:
    return [*RECORDERS[tool], *options, "-e", "cpu-clock:u", "-F", "1000", "-o", path, "--"]


def median_and_interval(values: list[float]) -> str:
    """The 95% interval of a median runs between two ranks, whatever the distribution."""
    ordered = sorted(values)
    low = int(len(values) / 2 - 0.98 * len(values) ** 0.5)
    return f"{statistics.median(values):.3f}% ({ordered[low]:.3f} to {ordered[-1 - low]:.3f})"


def cpu_percent(pids: list[int], seconds: float) -> float:
    def nanoseconds() -> int:
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids)

    before = nanoseconds()
    time.sleep(seconds)
    return (nanoseconds() - before) / seconds / 1e7


def reader() -> None:
    """The share of a CPU that the recorder and pcd take, while one thread is sampled at 1 kHz"""
    with daemon() as server, tempfile.TemporaryDirectory() as folder:
        for tool in RECORDERS:
            with subprocess.Popen([*recorder(tool, f"{folder}/profile"), "timeout", "12", "sampled",
                                   "time", str(10 ** 12)], stderr=subprocess.DEVNULL) as running:
                time.sleep(1)
                show(tool, f"{cpu_percent([server, running.pid], 10):.3f}%")


def slowdown() -> None:
    """A loop that times itself, sampled at 1 kHz: medians over 301 rounds, each in random order"""
    with daemon(), tempfile.TemporaryDirectory() as folder:
        tools = {"bare": [], **{tool: recorder(tool, f"{folder}/profile") for tool in RECORDERS}}

        def seconds(tool: str) -> float:
            return float(subprocess.run([*tools[tool], "sampled", "time", "200000000"], check=True,
                                        capture_output=True).stdout)

        rounds = [{tool: seconds(tool) for tool in random.sample(list(tools), len(tools))}
                  for _ in range(301)]

    def slower(tool: str, than: str) -> list[float]:
        return [100 * (times[tool] / times[than] - 1) for times in rounds]

    for tool in RECORDERS:
        show(f"slower under {tool}", median_and_interval(slower(tool, "bare")))
    gap = slower(OURS, PERF)
    show("slower under pcctl than under perf", median_and_interval(gap),
         at_most(statistics.median(gap), 0))


def to_report(tool: str, reporter: list[str], program: list[str]) -> tuple[float, int]:
    """The seconds from the program's end to the end of its report, and the size of the file."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*recorder(tool, "profile"), "sh", "-c", '"$@"; date +%s.%N >end', "sh",
                        *program], check=True, capture_output=True, cwd=folder)
        subprocess.run([*reporter, "profile"], check=True, capture_output=True, cwd=folder)
        return (time.time() - float(Path(folder, "end").read_text()),
                Path(folder, "profile").stat().st_size)


def report() -> None:
    """The file, and the time from the program's end to a report: medians of 5 interleaved runs"""
    programs = {
        "callers": ["callers", "qsort", "1500000000"],
        "python3": ["/usr/bin/python3", "-m", "timeit", "-n", "40", "-s",
                    "import ast, inspect; text = inspect.getsource(ast)",
                    "ast.unparse(ast.parse(text))"]}
    perf_report = ["perf", "report", "--stdio"]
    ways = {"pcctl": (OURS, ["pcctl", "report"]), "perf": (PERF, [*perf_report, "-i"]),
            "perf --no-inline": (PERF, [*perf_report, "--no-inline", "-i"])}
    with daemon():
        for name, program in programs.items():
            rounds = [[to_report(*way, program) for way in ways.values()] for _ in range(5)]
            ours, *perfs = ([statistics.median(figures) for figures in zip(*runs)]
                            for runs in zip(*rounds))
            show(f"{name}: bytes in perf's file", f"{perfs[0][1]:.0f}")
            show("  in pcctl's", f"{ours[1]:.0f}", at_most(ours[1], perfs[0][1] // 100))
            for way, (seconds, _) in zip(list(ways)[1:], perfs):
                show(f"  seconds to a report with {way}", f"{seconds:.3f}")
            show("  with pcctl", f"{ours[0]:.3f}", at_most(ours[0], round(perfs[0][0] / 2, 3)))


def percent_lost(tool: str, *options: str) -> float:
    """By 64 busy threads. For pcctl, a stack that is cut short counts as lost."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/profile"
        subprocess.run([*recorder(tool, path, *options), "env", "OMP_WAIT_POLICY=passive",
                        "bench-parallel", "64", "1", "150000"], check=True, capture_output=True)
        if tool == PERF:
            text = subprocess.run(["perf", "script", "-i", path, "--show-lost-events", "-G", "-F",
                                   "tid"], check=True, capture_output=True, text=True).stdout
            losses = [int(count) for count in re.findall(r"LOST lost (\d+)", text)]
            return 100 * sum(losses) / (sum(losses) + len(text.splitlines()) - len(losses))
        profile = json.loads(output("pcctl", "report", "--json", path))
        missing: int = profile["lost"] + profile["cut_short"]
        return 100 * missing / int(profile["samples"] + profile["lost"])


def threads() -> None:
    """The samples that 64 busy threads lose at 1 kHz: the median and the worst of 5 runs"""
    ways = {"pcd in a session of its own, as a service": (True, [OURS]),
            "pcd in the program's session": (False, [OURS]),
            "  with half the copy, as advised": (False, [OURS, "--call-graph=dwarf,16384"]),
            PERF: (False, [PERF])}
    for name, (in_own_session, way) in ways.items():
        with daemon(in_own_session=in_own_session):
            shares = [percent_lost(*way) for _ in range(5)]
        show(name, f"{statistics.median(shares):.2f}%, {max(shares):.2f}%",
             at_most(round(max(shares), 2), 1) if OURS in way else "")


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
    """Anonymous memory, while four threads are sampled at 4 kHz for 20 s"""
    with daemon() as server, tempfile.NamedTemporaryFile() as file:
        with subprocess.Popen(["pcctl", "record", "-F", "4000", "-o", file.name, "--", "sampled",
                               "split", "20000000000"], stderr=subprocess.DEVNULL) as running:
            def most_in(seconds: int) -> list[int]:
                looks = []
                for _ in range(100 * seconds):
                    looks.append([total([pid], "status", "RssAnon")
                                  for pid in (server, running.pid)])
                    time.sleep(0.01)
                return [max(sizes) for sizes in zip(*looks)]

            first, _, last = most_in(3), most_in(14), most_in(3)
            running.terminate()
        show("samples", str(json.loads(output("pcctl", "report", "--json", file.name))["samples"]))
    for name, early, late in zip(("pcd", "pcctl"), first, last):
        show(f"{name}: the most in the first 3 s, and in the last", f"{early}, {late} KiB")
