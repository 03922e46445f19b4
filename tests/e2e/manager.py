"""A stand-in for systemd, with socket activation, restarts and a descriptor store.

Usage: manager.py SOCKET CAPACITY COMMAND...

The file main.pid names the daemon once it is ready, and the file stored says how many descriptors
the store has. While the file "hold" exists, the daemon is not started again. A file "journal" is
put in the store first.
"""
import os
import select
import signal
import socket
import sys

path, capacity, *command = sys.argv[1:]
listener = socket.socket(socket.AF_UNIX)
listener.bind(path)
os.chmod(path, 0o666)
listener.listen(4096)
notify = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
notify.bind("notify")
os.chmod("notify", 0o666)
store = [("j1", os.open("journal", os.O_RDONLY))] if os.path.exists("journal") else []


def publish(name, number):
    with open(".new", "w") as file:
        print(number, file=file)
    os.rename(".new", name)


def start():
    pid = os.fork()
    if pid:
        return pid
    passed = [("pcd.socket", listener.fileno()), *reversed(store)]
    high = 3 + max(len(passed), *(fd for _, fd in passed))
    for i, (_, fd) in enumerate(passed):
        os.dup2(fd, high + i, inheritable=False)
    for i in range(len(passed)):
        os.dup2(high + i, 3 + i)
    os.execvpe(command[0], command, {
        **os.environ, "LISTEN_PID": str(os.getpid()), "LISTEN_FDS": str(len(passed)),
        "LISTEN_FDNAMES": ":".join(name for name, _ in passed), "FDSTORE": capacity,
        "NOTIFY_SOCKET": os.path.abspath("notify")})


def hear(pid):
    text, fds, _, _ = socket.recv_fds(notify, 4096, 253, socket.MSG_CMSG_CLOEXEC)
    fields = dict(line.split("=") for line in text.decode().splitlines())
    for fd in fds:
        os.set_inheritable(fd, False)
        store.append((fields["FDNAME"], fd))
    assert len(store) <= int(capacity), "systemd would have dropped some"
    if "FDSTOREREMOVE" in fields:
        for entry in [entry for entry in store if entry[0] == fields["FDNAME"]]:
            store.remove(entry)
            os.close(entry[1])
    publish("stored", len(store))
    if "READY" in fields:
        publish("main.pid", pid)


def supervise():
    while os.path.exists("hold"):
        select.select([], [], [], 0.01)
    pid = start()
    exited = os.pidfd_open(pid)
    try:
        while notify in select.select([notify, exited], [], [])[0]:
            hear(pid)
    finally:
        os.kill(pid, signal.SIGTERM)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        os.close(exited)
        print(f"exited with {status}", file=sys.stderr, flush=True)


signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
while True:
    supervise()
