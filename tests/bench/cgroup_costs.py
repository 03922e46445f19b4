"""What each way of counting cgroups costs on a large node, and how well the two agree."""
import resource
import statistics
from pathlib import Path

from harness import at_most, cgroup, lab, output, resident_mb, show
from watch_costs import children, exporter, scrape_ms, watching

SIX_EVENTS = "instructions,cycles,branches,branch-misses,loads,stores"
METHODS = {"BPF": "auto", "the kernel's events": "perf_event"}

PRELUDE = """
cp /opt/pcd/bin/bench-switch /tmp
work_in_memory
ulimit -n 200000
top=/sys/fs/cgroup/top
mkdir $top
watch() {
    start_pcd '[events]' "cgroup_method = $1" '[watch w]' 'cgroups = top/*' "events = $2"
    pcctl export >/dev/null
    [ $1 = perf_event ] || pcctl info --json | grep -q '"cgroup_method":"bpf"'
}
stop() { kill $PCD; wait $PCD; }
"""


def numbers(file: Path) -> list[float]:
    return [float(word) for word in file.read_text().split()]


def descriptors() -> None:
    """300 cgroups on 32 CPUs, with six events, on Ice Lake"""
    with lab(PRELUDE + f"""
             measure() {{
                 pcctl export >/dev/null
                 ls /proc/$PCD/fd | wc -l
                 awk '/^VmRSS/ {{ print $2 }}' /proc/$PCD/status
                 awk '/^Percpu/ {{ print $2 }}' /proc/meminfo
             }}
             make() {{ mkdir $(seq 300 | sed "s,^,$top/$1,"); }}
             watch auto {SIX_EVENTS}
             measure >none
             make watched
             measure >watched
             pcctl export | grep -c '^pcd_subject_active.* 1$' >counted
             top=/sys/fs/cgroup
             make unwatched
             measure >unwatched""", LAB_MODEL="icelake", LAB_CPUS="32",
             LAB_SECONDS="3000") as folder:
        assert numbers(folder / "counted") == [300]
        none, watched, unwatched = (numbers(folder / name)
                                    for name in ("none", "watched", "unwatched"))
    show("the daemon's descriptors", f"{watched[0]:.0f}", at_most(watched[0], 1000))
    show("the daemon's memory for each cgroup", f"{(watched[1] - none[1]) * 1.024 / 300:.1f} kB")
    # Any cgroup takes some of the kernel's memory on each CPU.
    rows_kb = (watched[2] - none[2]) - (unwatched[2] - watched[2])
    show("the kernel's memory for each cgroup's rows", f"{rows_kb * 1.024 / 300:.1f} kB")


def switch() -> None:
    """Instructions added to a switch between two cgroups, with four events, on Ice Lake"""
    lists = {"one group": "{instructions,cycles,branches,branch-misses}",
             "four groups": "instructions,cycles,branches,branch-misses"}
    cases = [(f"{name}, {shape}", f"watch {method} '{events}'; run; stop")
             for name, method in METHODS.items() for shape, events in lists.items()]
    with lab(PRELUDE + """
             mkdir $top/a $top/b
             run() { in_cgroup top/a /tmp/bench-switch $top/b/cgroup.procs >>costs; }
             run
             """ + "\n".join(script for _, script in cases),
             LAB_MODEL="icelake", LAB_SECONDS="900") as folder:
        bare, *costs = numbers(folder / "costs")
    show("a switch with nothing counted", f"{bare:.0f}")
    for (name, _), cost in zip(cases, costs):
        show(f"added by {name}", f"{cost - bare:.0f}",
             at_most(cost - bare, 2000) if name.startswith("BPF") else "")


def moves() -> None:
    """BPF against the kernel's events, while tasks move and are moved on 4 CPUs of Ice Lake"""
    with lab(PRELUDE + """
             mkdir -p $top/a/inner $top/b $top/c
             events='{instructions,branches}'
             PC_SOCKET=/tmp/kernel.sock
             printf '%s\\n' '[events]' 'cgroup_method = perf_event' '[watch w]' 'cgroups = top/*' \\
                 "events = $events" >/tmp/kernel.conf
             pcd --config /tmp/kernel.conf --socket $PC_SOCKET 2>/dev/null &
             until PC_SOCKET=$PC_SOCKET pcctl export >/dev/null 2>&1; do sleep 0.01; done
             watch auto $events
             for cpu in 1 2; do
                 /usr/bin/taskset -c $cpu work move $top/a/inner ready ready$cpu loop 99999999999 &
                 moved="$moved $!"
                 await ready$cpu
             done
             /usr/bin/taskset -c 3 work repeat 5 move $top/c loop 10000000 move $top/b \\
                 loop 3000000 &
             for name in b a/inner b a; do
                 for pid in $moved; do echo $pid >$top/$name/cgroup.procs; done
             done
             wait $!
             kill $moved
             wait $moved || true
             totals() { pcctl export | grep '^pcd_events_total.*instr' | sort | cut -d' ' -f2; }
             totals >bpf
             export PC_SOCKET
             totals >kernel""", LAB_MODEL="icelake", LAB_CPUS="4", LAB_SHIFT="3",
             LAB_SECONDS="900") as folder:
        bpf, kernel = numbers(folder / "bpf"), numbers(folder / "kernel")
    for name, ours, theirs in zip("abc", bpf, kernel):
        error = abs(ours / theirs - 1) * 100
        show(f"cgroup {name}: {ours:.0f} against {theirs:.0f}", f"{error:.3f}%",
             at_most(error, 0.5))
    error = abs(bpf[2] / 1e8 - 1) * 100
    show("cgroup c against its known work", f"{error:.3f}%", at_most(error, 0.5))


def live_cgroups() -> None:
    """1,000 and 10,000 live cgroups, with four software events: medians of 9 scrapes"""
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    took = {}
    for count in 1000, 10000:
        with cgroup() as top, children(top, count), watching(top) as server:
            assert "counted by BPF" in output("pcctl", "info")
            with exporter() as address:
                took[count] = statistics.median(scrape_ms(address, count) for _ in range(9))
            size = resident_mb(server)
        show(f"{count} cgroups: a scrape", f"{took[count]:.0f} ms")
        show(f"{count} cgroups: the daemon", f"{size:.1f} MB", at_most(size, 64))
    show("the scrape's growth for 10 times the cgroups", f"{took[10000] / took[1000]:.1f}")
