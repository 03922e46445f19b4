"""What the benchmarks share: a daemon, a cgroup, and a way to show figures."""
import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


def show(what: str, figure: str, target: str = "") -> None:
    print(f"  {what:<58} {figure:>14}  {target}".rstrip(), flush=True)


def at_most(figure: float, limit: float) -> str:
    return f"at most {limit:g}: {'met' if figure <= limit else 'MISSED'}"


@contextlib.contextmanager
def daemon() -> Iterator[int]:
    """Runs pcd on a private socket, and gives the server's pid."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PC_SOCKET"] = f"{folder}/pcd.sock"
        command = ["pcd", "--config", "/dev/null", "--socket", os.environ["PC_SOCKET"]]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
            try:
                while subprocess.run(["pcctl", "list"], capture_output=True).returncode:
                    assert server.poll() is None, "pcd did not start"
                    time.sleep(0.02)
                yield server.pid
            finally:
                server.terminate()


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
    """Runs the script in the lab's guest, and gives the folder that it worked in."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([CHECKOUT / "tests/lab/boot", CHECKOUT / "build/lab", folder], check=True,
                       input=script, text=True, env={**os.environ, **settings})
        yield Path(folder)
