"""The error of multiplexed counts, beside the kernel's own rotation."""
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from harness import at_most, lab, show

SECONDS = 5
REGULAR = [f"regular {ms}" for ms in (3, 10, 12, 24, 48, 100)]
OTHERS = ["irregular 5", "irregular 30", "bursty 2", "bursty 20"]
EVENTS = ",".join(["r8:u"] * 12)

# One of the six counters is pinned, as by the NMI watchdog. A cycle is an instruction here, so
# the workload's own cycle counter is the truth. Programs run from memory: time passes in the
# guest while it waits for the host's files.
SET_UP = f"""
work pin 1 ready pinned pause &
await pinned
start_pcd
cp /opt/pcd/bin/bench-phases /tmp
busy_ns() {{ for pid in $(pidof pcd); do cut -d' ' -f1 /proc/$pid/schedstat; done; }}
ours() {{
    busy_ns >$1.before
    pcctl stat -e {EVENTS} --json -o /tmp/out -- /tmp/bench-phases {SECONDS} $2 >/tmp/truth
    busy_ns >$1.after
}}
kernel() {{ perf stat -x, -e {EVENTS} -o /tmp/out -- /tmp/bench-phases {SECONDS} $2 >/tmp/truth; }}
"""


@dataclass
class Run:
    errors: list[float]  # all as shares of the truth
    margins: list[float]
    cost: float


def measure(tool: str) -> dict[str, Run]:
    workloads = REGULAR + OTHERS
    script = SET_UP + "".join(f"{tool} {i} '{name}'; cp /tmp/out {i}.out; cp /tmp/truth {i}.truth\n"
                              for i, name in enumerate(workloads))
    runs = {}
    with lab(script, LAB_SECONDS="1800") as work:
        def total(name: str) -> int:
            return sum(map(int, (work / name).read_text().split()))

        for i, name in enumerate(workloads):
            truth, text = total(f"{i}.truth"), (work / f"{i}.out").read_text()
            if tool == "kernel":
                rows = [row for row in text.splitlines() if "r8:u" in row]
                counts = [{"value": int(row.split(",")[0])} for row in rows]
                cost = 0.0
            else:
                counts = json.loads(text)["counts"]
                cost = (total(f"{i}.after") - total(f"{i}.before")) / (SECONDS * 1e9)
            runs[name] = Run([abs(count["value"] / truth - 1) for count in counts],
                             [count.get("margin", 0) / truth for count in counts], cost)
    return runs


def percentages(runs: dict[str, Run], names: list[str]) -> tuple[float, float]:
    errors = [error for name in names for error in runs[name].errors]
    return 100 * statistics.mean(errors), 100 * max(errors)


def rotation() -> None:
    """Twelve events on five counters for 5 s, in the lab: mean and worst errors"""
    with ThreadPoolExecutor() as pool:
        ours, kernel = pool.map(measure, ["ours", "kernel"])

    for name, run in ours.items():
        show(f"{name} ms: kernel {'%.1f%% and %.1f%%' % percentages(kernel, [name])}; pcd",
             "%.1f%% and %.1f%%" % percentages(ours, [name]),
             f"interval ±{100 * statistics.mean(run.margins):.1f}%")

    mean, worst = percentages(ours, REGULAR)
    show("all regular workloads, kernel", "%.1f%% and %.1f%%" % percentages(kernel, REGULAR))
    show("all regular workloads, pcd's mean", f"{mean:.2f}%", at_most(mean, 2))
    show("all regular workloads, pcd's worst", f"{worst:.2f}%", at_most(worst, 8))

    pairs = [pair for run in ours.values() for pair in zip(run.errors, run.margins)]
    outside = 100 * sum(error > margin for error, margin in pairs) / len(pairs)
    show(f"truth outside the 95% interval, of {len(pairs)} estimates",
         f"{outside:.1f}%", at_most(outside, 10))
    cost = 100 * max(run.cost for run in ours.values())
    show("the daemon's share of the CPU, at the most", f"{cost:.2f}%", at_most(cost, 2))
