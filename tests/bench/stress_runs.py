"""The daemon under too many, too eager and dying clients, and being killed itself."""
import contextlib
import json
import subprocess
import time
from collections.abc import Iterator

from harness import (as_user, at_most, await_truth, daemon, descriptors, lab, output, resident_mb,
                     show, show_read_latency)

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
            show_read_latency()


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
