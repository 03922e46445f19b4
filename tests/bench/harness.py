"""What the benchmarks share: a daemon, a cgroup, and a way to show figures."""
import contextlib
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
EVENTS = "task-clock,context-switches,cpu-migrations,page-faults"


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


def show(what: str, figure: str, target: str = "") -> None:
    print(f"  {what:<58} {figure:>14}  {target}".rstrip(), flush=True)


def at_most(figure: float, limit: float) -> str:
    return f"at most {limit:g}: {'met' if figure <= limit else 'MISSED'}"


def await_truth(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)


def processes(server: int) -> list[int]:
    children = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    return [server, *(pid for child in children for pid in processes(int(child)))]


def total(pids: list[int], file: str, key: str) -> int:
    text = "".join(Path(f"/proc/{pid}/{file}").read_text() for pid in pids)
    return sum(int(number) for number in re.findall(rf"^{key}:\s+(\d+)", text, re.MULTILINE))


def resident_mb(server: int) -> float:
    return total(processes(server), "status", "VmRSS") * 1024 / 1e6


def descriptors(server: int) -> int:
    return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in processes(server))


def as_user(uid: int, *command: str) -> list[str]:
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups", *command]


def read_latency() -> list[float]:
    """The median, the 99th percentile and the worst of a plain user's 4,000 reads, in ms."""
    return [float(figure) for figure in output(*as_user(61001, "bench-read-latency")).split()]


def show_read_latency(limit_ms: float = 10) -> None:
    median, high, worst = read_latency()
    show("the median read", f"{median:.2f} ms")
    show("the 99th percentile", f"{high:.2f} ms", at_most(high, limit_ms))
    show("the worst of 4000", f"{worst:.2f} ms")


@contextlib.contextmanager
def daemon(*configuration: str, in_own_session: bool = False) -> Iterator[int]:
    """Runs pcd on a private socket, and gives the server's pid."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PC_SOCKET"] = f"{folder}/pcd.sock"
        os.chmod(folder, 0o755)
        Path(folder, "pcd.conf").write_text("\n".join(configuration))
        command = ["pcd", "--config", f"{folder}/pcd.conf", "--socket", os.environ["PC_SOCKET"]]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL,
                              start_new_session=in_own_session) as server:
            try:
                while subprocess.run(["pcctl", "list"], capture_output=True).returncode:
                    assert server.poll() is None, "pcd did not start"
                    time.sleep(0.02)
                yield server.pid
            finally:
                server.terminate()


@contextlib.contextmanager
def daemon_with_store() -> Iterator[int]:
    """The same under a stand-in for systemd, so that pcd saves its sessions for a restart."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PC_SOCKET"] = f"{folder}/pcd.sock"
        os.chmod(folder, 0o755)
        command = ["python3", str(CHECKOUT / "tests/e2e/manager.py"), os.environ["PC_SOCKET"],
                   "4096", "pcd", "--config", os.devnull]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as manager:
            try:
                await_truth(Path(folder, "main.pid").exists)
                yield int(Path(folder, "main.pid").read_text())
            finally:
                manager.terminate()


@contextlib.contextmanager
def cgroup() -> Iterator[Path]:
    root = output("findmnt", "-nt", "cgroup2", "-o", "TARGET").split()[0]
    path = Path(root, f"pcd-bench-{os.getpid()}")
    path.mkdir()
    try:
        yield path
    finally:
        path.rmdir()


@contextlib.contextmanager
def lab(script: str, **settings: str) -> Iterator[Path]:
    """Runs the script in a guest of the lab, and gives the folder that it worked in."""
    build = "build/lab-x86" if settings.get("LAB_MODEL") else "build/lab"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([CHECKOUT / "tests/lab/boot", CHECKOUT / build, folder], check=True,
                       input=script, text=True, env={**os.environ, "LAB_MODEL": "", **settings})
        yield Path(folder)
