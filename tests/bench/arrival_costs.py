"""What a cgroup's arrival and departure cost the daemon, beside few others and beside many."""
import json
import statistics

from harness import at_most, lab, show

COUNTS = 10, 1000
ROUNDS = 31
SIX_EVENTS = "loads,stores,branches,branch-misses,l1-misses,l2-misses"

# Now and then a turn of the multiplexer falls within a change, which the median leaves out.
SCRIPT = """
cp /opt/pcd/bin/bench-arrivals /tmp
work_in_memory
ulimit -n 100000
top=/sys/fs/cgroup/top
mkdir $top
start_pcd '[events]' "$method" '[watch w]' 'cgroups = top/*' "events = $events"
made=0
for count in $counts; do
    mkdir $(seq $((made + 1)) $count | sed "s,^,$top/old,")
    made=$count
    until pcctl watches --json | grep -q "\\"counting\\": *$count,"; do sleep 0.1; done
    pcctl export >/dev/null
    # The multiplexer takes some turns to learn what one costs.
    sleep $((count / 100))
    /tmp/bench-arrivals $top/new$count- $rounds $PCD $(pidof pcd-opener) >costs-$count
done
pcctl export >metrics
pcctl info --json >info
"""


def measure(setting: str, method: str) -> None:
    settings = (f"method='cgroup_method = {setting}' events={SIX_EVENTS} rounds={ROUNDS} "
                f"counts='{' '.join(map(str, COUNTS))}'")
    with lab(settings + SCRIPT, LAB_MODEL="skylake", LAB_SECONDS="900") as folder:
        assert json.loads((folder / "info").read_text())["daemon"]["cgroup_method"] == method
        # One that came and went before it was counted would have cost too little.
        partial = [line.split()[-1] for line in (folder / "metrics").open()
                   if line.startswith("pcd_subject_partial{") and "/new" in line]
        assert partial == ["0"] * ROUNDS * len(COUNTS)

        for column, change in enumerate(("arrival", "departure")):
            costs = [statistics.median(int(line.split()[column]) / 1e6
                                       for line in (folder / f"costs-{count}").open())
                     for count in COUNTS]
            for count, cost in zip(COUNTS, costs):
                show(f"{method}: {change} beside {count}", f"{cost:.3f} ms")
            growth = costs[-1] / costs[0]
            show(f"{method}: {change} beside {COUNTS[-1]} against {COUNTS[0]}", f"{growth:.2f}",
                 at_most(growth, 1.5))


def with_perf_event() -> None:
    """A cgroup's arrival with the kernel's cgroup events: six events on Skylake, medians of 31"""
    measure("perf_event", "perf_event")


def with_bpf() -> None:
    """A cgroup's arrival with BPF: six events on Skylake, medians of 31"""
    measure("auto", "bpf")
