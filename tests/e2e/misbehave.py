"""Clients that behave badly. Usage: misbehave.py HOW. Each makes the file "busy" once at work."""
import os
import select
import socket
import struct
import sys
import time


def frame(message):
    return b"PC" + struct.pack(">HI", 1, len(message)) + message


INFO = frame(b"\x32\x00")
LIST = frame(b"\x22\x00")


def connect():
    client = socket.socket(socket.AF_UNIX)
    client.connect(os.environ["PC_SOCKET"])
    return client


def stall():
    clients = [connect() for _ in range(300)]
    for i, client in enumerate(clients):
        client.send(frame(bytes(60000))[:i * 100 + 1])
    return clients


def never_read():
    clients = [connect() for _ in range(20)]
    for client in clients:
        client.send(LIST * 20000, socket.MSG_DONTWAIT)
    return clients


def send_descriptors():
    for _ in range(50):
        with connect() as client:
            socket.send_fds(client, [INFO], [0] * 200)
            assert b"takes no descriptors" in client.recv(4096)


def hoard_descriptors():
    """Asks for a loan on each connection, reads none, and half closes."""
    request = b"\x0a\x0bpage-faults\x10" + bytes(
        os.getpid() >> shift & 0x7f | 0x80 for shift in (0, 7, 14)) + bytes([os.getpid() >> 21])
    clients = [connect() for _ in range(5)]
    for client in clients:
        client.send(frame(b"\x3a" + bytes([len(request)]) + request))
        client.recv(1, socket.MSG_PEEK)
        client.shutdown(socket.SHUT_WR)
    return clients


def hoard_replies():
    """Half closes each connection, and reads nothing until the daemon has hung up."""
    clients = [connect() for _ in range(5)]
    for client in clients:
        client.send(INFO * 50)
        client.shutdown(socket.SHUT_WR)
        hung_up = select.poll()
        hung_up.register(client, select.POLLRDHUP)
        hung_up.poll()
    return clients


def die_at_each_step():
    start = frame(b"\x0a\x0a\x0a\x08\x08\x00\x12\x04" + bytes(
        os.getpid() >> shift & 0x7f | 0x80 for shift in (0, 7, 14)) + bytes([os.getpid() >> 21]))
    for length in range(len(start) + 1):
        with connect() as client:
            client.send(start[:length])


def hold_connections():
    return [connect() for _ in range(200)]


try:
    held = globals()[sys.argv[1]]()
except PermissionError:
    held = "this kernel refuses descriptors"
open("busy", "w").close()
time.sleep(600)
