"""The daemon under too many, too eager and dying clients, and being killed itself."""
import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import (as_user, at_most, await_truth, daemon, daemon_with_store, descriptors, lab,
                     output, read_latency, resident_mb, show, show_read_latency)

OTHER = 61002


@contextlib.contextmanager
def running(*command: str) -> Iterator[int]:
    with subprocess.Popen(as_user(OTHER, *command), stdout=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def crowd() -> None:
    """1,024 processes of one user connect at once, and each starts, reads and stops a session"""
    with daemon():
        start = time.perf_counter()
        succeeded = int(output(*as_user(OTHER, "bench-stress", "crowd", "1024")))
        took = time.perf_counter() - start
    show("clients that failed", str(1024 - succeeded), at_most(1024 - succeeded, 0))
    show("all of it", f"{took:.1f} s")


def flood() -> None:
    """One user's reads, while another has 512 processes asking without a pause"""
    with daemon(), running("bench-stress", "flood", "512"):
        time.sleep(3)
        show_read_latency()


def huge_attach() -> None:
    """One user's reads, while another attaches to 1,000 threads, reads and stops, over and over"""
    with daemon(), running("work", "threads", "1000", "pause") as pid:
        with running("sh", "-c", f"while pcctl start -p {pid} && pcctl stop; do :; done 2>&1"):
            show_read_latency(5)


@contextlib.contextmanager
def huge_session(inherits: bool, *options: str) -> Iterator[None]:
    """A session on 1,000 threads, which start before it does, or else inherit its events."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        with running("work", "await", f"{folder}/go", "threads", "1000", "pause") as pid:
            def start_threads() -> None:
                Path(folder, "go").touch()
                await_truth(lambda: len(os.listdir(f"/proc/{pid}/task")) > 1000)

            await_truth(lambda: Path(f"/proc/{pid}/comm").read_text() == "work\n")
            if not inherits:
                start_threads()
            output(*as_user(OTHER, "pcctl", "start", "-p", str(pid), *options))
            start_threads()
            # With --per-thread, pcd opens counters on each later thread meanwhile.
            time.sleep(1)
            yield
            output(*as_user(OTHER, "pcctl", "stop"))


def show_beside_reads(what: str, *options: str) -> None:
    with tempfile.NamedTemporaryFile() as done:
        os.chmod(done.name, 0o666)
        os.chown(done.name, OTHER, OTHER)
        loop = f"while pcctl read {' '.join(options)} 2>&1; do echo >>{done.name}; done"
        start = time.perf_counter()
        with running("sh", "-c", loop):
            median, high, worst = read_latency()
        each = (time.perf_counter() - start) * 1000 / os.path.getsize(done.name)
    show(f"{what} ({each:.0f} ms each)", f"{median:5.2f} {high:5.2f} {worst:5.1f} ms",
         at_most(high, 5))


def huge_read() -> None:
    """One user's median, 99th-percentile and worst read, while another reads 1,000 threads"""
    for name, server in ("", daemon), ("saved, ", daemon_with_store):
        for inherits in False, True:
            kind = name + ("inherited" if inherits else "attached")
            with server(), huge_session(inherits):
                show_beside_reads(f"{kind}: read")
                show_beside_reads(f"{kind}: reset", "--reset")
                if not inherits:
                    show_beside_reads(f"{kind}: read by thread", "--per-thread")
            with server(), huge_session(inherits, "--per-thread"):
                show_beside_reads(f"{kind} and followed: read by thread", "--per-thread")


def session_churn() -> None:
    """100,000 sessions, by four clients at a time that are killed at random"""
    with daemon() as server:
        def run(count: int) -> tuple[str, int, float]:
            kills = output(*as_user(OTHER, "bench-stress", "churn", str(count)))
            await_truth(lambda: not json.loads(output("pcctl", "list", "--json"))["sessions"])
            time.sleep(1)
            return kills, descriptors(server), resident_mb(server)

        before, after = run(1000), run(100000)
    show("clients killed", after[0])
    show("descriptors before and after", f"{before[1]}, {after[1]}")
    show("memory before and after", f"{before[2]:.1f}, {after[2]:.1f} MB")


def kills() -> None:
    """50 kills of the daemon under systemd in the lab, during a loop of known length"""
    with lab(""". /opt/source/tests/lab/systemd.sh
             install_units
             /usr/bin/setpriv --reuid=1001 --regid=1001 --clear-groups \\
                 work ready /tmp/ready await /tmp/go loop 20000000000 &
             worker=$!
             await /tmp/ready
             as_user pcctl start -p $worker -e instructions,cycles,page-faults >/dev/null
             touch /tmp/go
             for kill in $(seq 50); do
                 kill_and_await "$(main_pid)"
                 as_user pcctl read --json >>reads
             done
             wait $worker
             as_user pcctl stop --json >>reads""", LAB_SYSTEMD="yes", LAB_SECONDS="900") as folder:
        *reads, final = [json.loads(line) for line in (folder / "reads").open()]
    error = abs(final["counts"][0]["value"] / 4e10 - 1) * 100
    show("kills while the loop ran", str(sum(not read["ended"] for read in reads)))
    show("the final count's status", final["counts"][0]["status"])
    show("its error", f"{error:.5f}%", at_most(error, 0.1))
