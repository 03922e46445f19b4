"""What a program pays under "pcctl run", and what it costs the daemon's other users."""
import json
import subprocess
import time

from harness import as_user, daemon, lab, output, show

USER = 61001
STEPS = ["open a leader", "open a member", "read", "close a leader"]
HELD = 10000


def calls() -> None:
    direct = output(*as_user(USER, "bench-forwarding")).split()
    forwarded = output(*as_user(USER, "pcctl", "run", "bench-forwarding")).split()
    for step, ours, kernels in zip(STEPS, forwarded, direct):
        show(f"{step}, forwarded", f"{int(ours) / 1000:.1f} µs")
        show(f"{step}, straight to the kernel", f"{int(kernels) / 1000:.1f} µs")

    start = time.monotonic()
    assert output(*as_user(USER, "pcctl", "run", "opens-events", "reopen", "100000")) == "ok"
    show("open and close 100,000 times", f"{time.monotonic() - start:.1f} s")


def info_ms() -> float:
    times = []
    for _ in range(21):
        start = time.monotonic()
        output(*as_user(USER, "pcctl", "info"))
        times.append(time.monotonic() - start)
        time.sleep(0.1)
    return sorted(times)[10] * 1000


def recount() -> None:
    """A request for info makes the daemon count the user's open events."""
    before = info_ms()
    command = as_user(USER, "pcctl", "run", "opens-events", "hold", str(HELD))
    with subprocess.Popen(["prlimit", f"--nofile={HELD + 100}", *command], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout and holder.stdout.readline() == "ready\n"
        show(f"the daemon counts {HELD:,} open events", f"{info_ms() - before:.1f} ms")


def start_of_process() -> None:
    script = """
        start_pcd '[access]' 'forward = 1001'
        as_user pcctl stat -e instructions --json -o plain work
        as_user pcctl run pcctl stat -e instructions --json -o preloaded work
    """
    with lab(script, LAB_MODEL="skylake") as folder:
        plain, preloaded = (json.loads((folder / name).read_text())["counts"][0]["value"]
                            for name in ("plain", "preloaded"))
    show("the preloaded library adds to each process, on x86", f"{preloaded - plain:,} instr.")


def forwarding() -> None:
    """A program's own perf_event calls: medians of 2,001"""
    with daemon("[access]", f"forward = {USER}"):
        calls()
        recount()
    start_of_process()
