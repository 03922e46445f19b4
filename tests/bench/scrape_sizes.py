"""What a scrape of many containers costs the exporter, and how large it is."""
import contextlib
import gzip
import hashlib
import http.client
import resource
import statistics
import subprocess
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from harness import EVENTS, at_most, await_truth, cgroup, daemon, output, show, total
from watch_costs import subjects

CONTAINERS_IN_A_POD = 2


@contextlib.contextmanager
def containers(top: Path, numbers: range) -> Iterator[None]:
    """With the paths of a real node, whose ids do not compress."""
    with contextlib.ExitStack() as made:
        for number in numbers:
            digest = hashlib.sha256(b"pod %d" % (number // CONTAINERS_IN_A_POD)).digest()
            uid = str(uuid.UUID(bytes=digest[:16])).replace("-", "_")
            pod = top / f"kubepods-burstable-pod{uid}.slice"
            name = f"cri-containerd-{hashlib.sha256(b'%d' % number).hexdigest()}.scope"
            for path in pod, pod / name:
                if not path.exists():
                    path.mkdir()
                    made.callback(path.rmdir)
        yield


def watching(top: Path, *more: str) -> contextlib.AbstractContextManager[int]:
    return daemon("[watch w]", f"cgroups = {top.name}/*/*", f"events = {EVENTS}", *more)


def active() -> int:
    """'pcctl watches' also has those that pcd has found and not yet opened."""
    lines = output("pcctl", "export").splitlines()
    return sum(line.startswith("pcd_subject_active{") and line.endswith(" 1") for line in lines)


def cpu_ms(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


def measure(what: str, server: int, count: int, encoding: str) -> tuple[float, float]:
    """Gives the CPU time of the daemon and the exporter together, and the exporter's memory."""
    command = ["pcctl", "export", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            address = next(line for line in exporter.stderr if "http" in line).split("/")[2]
            used, took = [], []
            for _ in range(9):
                before, start = cpu_ms(server) + cpu_ms(exporter.pid), time.perf_counter()
                with contextlib.closing(http.client.HTTPConnection(address)) as connection:
                    connection.request("GET", "/metrics", headers={"Accept-Encoding": encoding})
                    body = connection.getresponse().read()
                took.append((time.perf_counter() - start) * 1000)
                used.append(cpu_ms(server) + cpu_ms(exporter.pid) - before)
            peak_mb = total([exporter.pid], "status", "VmHWM") * 1024 / 1e6
        finally:
            exporter.terminate()

    text = gzip.decompress(body) if encoding == "gzip" else body
    assert text.count(b"\npcd_events_total{") == 3 * count
    series = text.count(b"\npcd_")
    show(f"{what}, {encoding}: {series} series", f"{len(body) / 1e6:.3f} MB")
    show("  time", f"{statistics.median(took):.0f} ms")
    show("  CPU time of the daemon and the exporter", f"{statistics.median(used):.0f} ms")
    show("  the exporter's peak memory", f"{peak_mb:.1f} MB")
    return statistics.median(used), peak_mb


def live(count: int) -> list[tuple[float, float]]:
    with cgroup() as top, containers(top, range(count)), watching(top) as server:
        await_truth(lambda: active() + subjects("refused") == count)
        assert not subjects("refused"), "pcd lacks descriptors; it needs the BPF method"
        return [measure(f"{count} live", server, count, each) for each in ("identity", "gzip")]


def finished(count: int, setting: str, exported: int) -> None:
    with cgroup() as top, watching(top, setting) as server:
        for first in range(0, count, 500):
            with containers(top, range(first, first + 500)):
                await_truth(lambda: active() == 500)
            await_truth(lambda: subjects("counting") == 0)
        for encoding in "identity", "gzip":
            measure(f"{count} finished, {setting or 'by default'}", server, exported, encoding)


def scrape_sizes() -> None:
    """Scrapes of Kubernetes containers, with four events on each: medians of 9"""
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    finished(10000, "", 10000)
    finished(10000, "export_finished = no", 0)
    few, many = live(1000)[-1], live(10000)[-1]
    for what, index in ("CPU time", 0), ("memory", 1):
        growth = many[index] / few[index]
        show(f"{what} from 1000 to 10000 live, with gzip", f"{growth:.1f}", at_most(growth, 10))
