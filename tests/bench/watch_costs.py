"""What watches and scrapes cost."""
import contextlib
import http.client
import json
import os
import resource
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from harness import (EVENTS, at_most, await_truth, cgroup, daemon, descriptors, lab, output,
                     resident_mb, show, show_read_latency)


def watching(top: Path, *more: str) -> contextlib.AbstractContextManager[int]:
    return daemon("[watch w]", f"cgroups = {top.name}/*", f"events = {EVENTS}", *more)


@contextlib.contextmanager
def children(top: Path, count: int) -> Iterator[list[Path]]:
    paths = [top / f"job_{i}" for i in range(count)]
    try:
        for path in paths:
            path.mkdir()
        yield paths
    finally:
        for path in paths:
            path.rmdir()


@contextlib.contextmanager
def exporter() -> Iterator[str]:
    command = ["pcctl", "export", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if "http" in line).split("/")[2]
        finally:
            server.terminate()


def scrape_ms(address: str, count: int) -> float:
    start = time.perf_counter()
    with contextlib.closing(http.client.HTTPConnection(address)) as connection:
        connection.request("GET", "/metrics")
        body = connection.getresponse().read()
    took = time.perf_counter() - start
    assert body.count(b"\npcd_events_total{") == 3 * count
    return took * 1000


def scrape() -> None:
    """A scrape over HTTP, with four events on each cgroup: medians of 40"""
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    took, size = {}, {}
    for count in 100, 1000:
        with cgroup() as top, children(top, count) as paths:
            bare = float(output("bench-bare-reads", *map(str, paths)))
            with watching(top) as server, exporter() as address:
                took[count] = statistics.median(scrape_ms(address, count) for _ in range(40))
                size[count] = resident_mb(server)
        show(f"{count} cgroups: the bare read() calls", f"{bare:.2f} ms")
        show(f"{count} cgroups: a scrape", f"{took[count]:.2f} ms")
        show(f"{count} cgroups: the daemon", f"{size[count]:.1f} MB", at_most(size[count], 32))
    show("a scrape against the read() calls", f"{took[1000] / bare:.1f}",
         at_most(took[1000] / bare, 10))
    for what, figures in ("time", took), ("memory", size):
        growth = figures[1000] / figures[100]
        show(f"{what} from 100 to 1000 cgroups", f"{growth:.1f}", at_most(growth, 10))


def scrape_latency() -> None:
    """Another client's reads, while 1000 cgroups are scraped without a pause"""
    with cgroup() as top, children(top, 1000), watching(top), exporter() as address:
        done = threading.Event()

        def scrape_until_done() -> None:
            while not done.is_set():
                scrape_ms(address, 1000)

        scrape_ms(address, 1000)
        scraper = threading.Thread(target=scrape_until_done)
        scraper.start()
        try:
            show_read_latency()
        finally:
            done.set()
            scraper.join()


def subjects(state: str) -> int:
    return json.loads(output("pcctl", "watches", "--json"))["watches"][0][state]


def churn() -> None:
    """10,000 cgroups made, counted and removed, 100 at a time, with a retention of 5 s"""
    with cgroup() as top, watching(top, "[limits]", "retention = 5s") as server:
        def cycle(names: range) -> None:
            for name in names:
                (top / str(name)).mkdir()
            await_truth(lambda: output("pcctl", "export").count("pcd_subject_active{") >= 100
                        and subjects("counting") == 100)
            for name in names:
                (top / str(name)).rmdir()
            await_truth(lambda: subjects("counting") == 0)

        def settled() -> tuple[int, float]:
            await_truth(lambda: subjects("finished") == 0)
            return descriptors(server), resident_mb(server)

        cycle(range(100))
        before = settled()
        for first in range(100, 10100, 100):
            cycle(range(first, first + 100))
        after = settled()
    show("descriptors before and after", f"{before[0]}, {after[0]}")
    show("memory before and after", f"{before[1]:.1f}, {after[1]:.1f} MB")


def switch_watched(top: Path, count: int, procs: str) -> float:
    with watching(top) if count else daemon():
        output("pcctl", "export")
        return float(output("bench-switch", procs))


def switch_with_perf(paths: list[Path], procs: str) -> float:
    names = ",".join(f"{path.parent.name}/{path.name}" for path in paths)
    return float(output("perf", "stat", "-o", os.devnull, "-a", "-e", EVENTS,
                        "--for-each-cgroup", names, "--", "bench-switch", procs))


def watched_switch() -> None:
    """A context switch into one of the watched cgroups: medians of 7 interleaved runs"""
    for count in 0, 1, 100, 1000:
        with cgroup() as top, children(top, max(count, 1)) as paths:
            procs = f"{paths[0]}/cgroup.procs"
            rounds = [(switch_watched(top, count, procs),
                       switch_with_perf(paths, procs) if count else 0) for _ in range(7)]
        ours, perf = [statistics.median(costs) for costs in zip(*rounds)]
        show(f"{count} watched", f"{ours:.0f} ns")
        if count:
            show(f"{count} under perf stat --for-each-cgroup", f"{perf:.0f} ns")


def missed_on_host(top: Path) -> list[float]:
    for job in range(200):
        (top / f"job_{job}").mkdir()
        (top / f"job_{job}/cgroup.procs").write_text(str(os.getpid()))
        until = time.process_time() + 0.01
        while time.process_time() < until:
            os.sched_yield()
        (top.parent / "cgroup.procs").write_text(str(os.getpid()))
        (top / f"job_{job}").rmdir()
    samples = [line.split() for line in output("pcctl", "export").splitlines()]
    return [float(sample[1]) for sample in samples if sample[0].startswith("pcd_subject_missed")]


def job_start() -> None:
    """The CPU time that a new cgroup uses before its watch counts"""
    for method in "auto", "perf_event":
        with cgroup() as top, watching(top, "[events]", f"cgroup_method = {method}"):
            missed = missed_on_host(top)
        show(f"host, {method}: cgroups of 200 that missed any", str(len(missed)))
        show(f"host, {method}: the most", f"{max(missed, default=0) * 1000:.3f} ms")

    with lab(""". /opt/source/tests/lab/slurm.sh
             start_pcd_for_jobs
             start_slurm
             for job in $(seq 10); do
                 as 1001 srun work loop 1000000
                 await_idle_node
                 pcctl read --job $job --json >>jobs
             done""", LAB_SECONDS="600") as folder:
        missed = [json.loads(line)["missed_ns"] for line in (folder / "jobs").open()]
    show("lab, Slurm: jobs of 10 that missed any", str(sum(ns > 0 for ns in missed)))
    show("lab, Slurm: the most", f"{max(missed) / 1e6:.3f} ms")
