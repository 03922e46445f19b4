"""The error of multiplexed counts, beside the kernel's own rotation, on workloads from a seed."""
import json
import math
import os
import random
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from harness import at_most, lab, show

SECONDS = 5
SEED = int(os.environ.get("ROTATION_SEED", "1"))
PATTERNS = ["periodic"] * 12 + ["irregular"] * 12 + ["bursty"] * 6

# The registers of tests/lab/qemu/steering.h.
CHOOSE_EVENT, SET_RATE, SET_CPI = 0x4c414201, 0x4c414202, 0x4c414206

# What the emulator really counts, for each instruction of phases.c's loops.
COUNTED = {
    "r8": {"plain": 1.0},
    "rc4": {"plain": 1 / 32, "branches": 1 / 8, "flops": 1 / 64},
    "r1c7": {"flops": 1 / 64},
    "r10c7": {"flops": 1 / 64},
}
# Loads, stores, misses and the like. Each has a rate of its own in each phase.
STEERED = ["r81d0", "r82d0", "r8d1", "r10d1", "r20d1", "rc5", "r3f24"]


@dataclass
class Machine:
    name: str
    model: str
    events: list[str]
    works: list[str]  # besides the kernel's
    set_up: str = ""


# One general counter is pinned, as by the NMI watchdog. Only instructions and cycles count there.
PIN_ARM64 = "work pin 1 ready pinned pause & await pinned"
# A pinned event on the fixed counter that pcd could otherwise use as its reference.
HOLD = "perf stat -a -e {}:uD -o /dev/null -- sleep 9999 & sleep 1"
X86 = ["rc4", "r1c7", "r10c7", *STEERED], ["plain", "branches", "flops"]
ARM64 = ["r8"] * 12, ["plain"]
MACHINES = [
    Machine("Skylake", "skylake", *X86),
    Machine("Skylake, no fixed counter", "skylake", *X86, HOLD.format("instructions")),
    Machine("arm64", "", *ARM64, PIN_ARM64),
    Machine("arm64, no fixed counter", "", *ARM64, f"{PIN_ARM64}; {HOLD.format('cycles')}"),
]


@dataclass
class Phase:
    work: str
    fixed_ms: float
    random_ms: float
    cpi: int
    per_million: dict[str, int]

    def argument(self, is_steered: bool) -> str:
        writes = [SET_CPI, self.cpi]
        for event, rate in self.per_million.items():
            writes += [CHOOSE_EVENT, int(event[1:], 16), SET_RATE, rate]
        words = [self.work, self.fixed_ms, self.random_ms, *(writes if is_steered else [])]
        return "'" + " ".join(map(str, words)) + "'"

    def count(self, event: str, instructions: int) -> float:
        rate = COUNTED[event].get(self.work, 0) if event in COUNTED \
            else self.per_million[event] / 1e6
        return instructions * rate * 2 / self.cpi


def log_uniform(dice: random.Random, low: float, high: float) -> float:
    return math.exp(dice.uniform(math.log(low), math.log(high)))


def draw_works(dice: random.Random, machine: Machine) -> list[str]:
    """The first is the one that comes in bursts. Every event occurs in some phase."""
    first, others = machine.works[-1], [*machine.works[:-1], "kernel"]
    return [first, *dice.sample(others, dice.randint(1, len(others)))]


def draw_workload(number: int, machine: Machine) -> list[Phase]:
    dice, pattern = random.Random(f"{SEED} {number}"), PATTERNS[number]
    ms = log_uniform(dice, 2, 20) if pattern == "bursty" else log_uniform(dice, 3, 100)
    works = draw_works(dice, machine)
    phases = []
    for i, work in enumerate(works):
        length = ms * dice.uniform(0.75, 1.25)
        if pattern == "bursty":
            lengths = (0.0, 9 * ms / (len(works) - 1)) if i else (ms, 0.0)
        else:
            lengths = (length, 0.0) if pattern == "periodic" else (0.0, length)
        rates = {event: round(log_uniform(dice, 1e4, 1e5)) for event in STEERED}
        phases.append(Phase(work, *lengths, dice.randint(2, 8) if machine.model else 2, rates))
    return phases


# Programs run from memory: time passes in the guest while it waits for the host's files.
SET_UP = """
start_pcd
cp /opt/pcd/bin/bench-phases /tmp
busy_ns() { for pid in $(pidof pcd); do cut -d' ' -f1 /proc/$pid/schedstat; done; }
pcd_stat() { pcctl stat --json "$@"; }
kernel_stat() { perf stat -x, "$@"; }
measure() {
    tool=$1 number=$2 events=$3
    shift 3
    busy_ns >$number.before
    ${tool}_stat -e $events -o /tmp/out -- /tmp/bench-phases "$@" >/tmp/truth
    busy_ns >$number.after
    cp /tmp/out $number.out
    cp /tmp/truth $number.truth
}
"""


@dataclass
class Run:
    pattern: str
    errors: list[float]  # all as shares of the truth
    margins: list[float]
    cost: float


def parse_counts(tool: str, text: str) -> list[dict[str, float]]:
    if tool == "pcd":
        return json.loads(text)["counts"]
    return [{"value": int(row.split(",")[0])} for row in text.splitlines() if ":u," in row]


def measure(machine: Machine, tool: str) -> list[Run]:
    workloads = [draw_workload(number, machine) for number in range(len(PATTERNS))]
    events = ",".join(f"{event}:u" for event in machine.events)
    script = machine.set_up + SET_UP + "".join(
        f"measure {tool} {number} {events} {SECONDS} {1000 * SEED + number} "
        + " ".join(phase.argument(bool(machine.model)) for phase in phases) + "\n"
        for number, phases in enumerate(workloads))
    runs = []
    with lab(script, LAB_MODEL=machine.model, LAB_SECONDS="3600") as work:
        def numbers(name: str) -> list[int]:
            return [int(word) for word in (work / name).read_text().split()]

        for number, phases in enumerate(workloads):
            done = list(zip(phases, numbers(f"{number}.truth")))
            truths = [sum(phase.count(event, instructions) for phase, instructions in done)
                      for event in machine.events]
            counts = parse_counts(tool, (work / f"{number}.out").read_text())
            busy_ns = sum(numbers(f"{number}.after")) - sum(numbers(f"{number}.before"))
            pairs = list(zip(counts, truths, strict=True))
            runs.append(Run(PATTERNS[number],
                            [abs(count["value"] / truth - 1) for count, truth in pairs],
                            [count.get("margin", 0) / truth for count, truth in pairs],
                            busy_ns / (SECONDS * 1e9)))
    return runs


def errors_of(runs: list[Run], *patterns: str) -> tuple[float, float]:
    errors = [error for run in runs if run.pattern in patterns for error in run.errors]
    return 100 * statistics.mean(errors), 100 * max(errors)


def report(machine: Machine, ours: list[Run], kernel: list[Run]) -> None:
    print(f"  {machine.name}:")
    for pattern in dict.fromkeys(PATTERNS):
        margins = [margin for run in ours if run.pattern == pattern for margin in run.margins]
        show(f"{pattern}: kernel {'%.2f%% and %.1f%%' % errors_of(kernel, pattern)}; pcd",
             "%.2f%% and %.1f%%" % errors_of(ours, pattern),
             f"interval ±{100 * statistics.mean(margins):.2f}%")

    mean, worst = errors_of(ours, "periodic", "irregular")
    show("periodic and irregular, pcd's mean", f"{mean:.2f}%", at_most(mean, 1))
    show("periodic and irregular, pcd's worst", f"{worst:.2f}%", at_most(worst, 5))
    wins = sum(sum(theirs.errors) < sum(run.errors) for run, theirs in zip(ours, kernel))
    show("workloads on which the kernel is the more accurate", f"{wins} of {len(ours)}")

    pairs = [pair for run in ours for pair in zip(run.errors, run.margins)]
    inside = 100 * sum(error <= margin for error, margin in pairs) / len(pairs)
    show(f"truth inside the 95% interval, of {len(pairs)} estimates", f"{inside:.1f}%",
         f"92 to 99: {'met' if 92 <= inside <= 99 else 'MISSED'}")
    cost = 100 * max(run.cost for run in ours)
    show("the daemon's share of the CPU, at the most", f"{cost:.2f}%", at_most(cost, 2))


def rotation() -> None:
    """More events than counters for 5 s, on 30 workloads in each lab: mean and worst errors"""
    with ThreadPoolExecutor() as pool:
        for machine in MACHINES:
            report(machine, *pool.map(measure, [machine] * 2, ["pcd", "kernel"]))
