"""Sends the hex bytes of each argument to pcd, stops sending, and prints the reply's text."""
import os
import re
import socket
import sys

with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect(os.environ["PC_SOCKET"])
    daemon.sendall(bytes.fromhex("".join(sys.argv[1:])))
    daemon.shutdown(socket.SHUT_WR)
    reply = daemon.recv(65536)

assert reply.startswith(b"PC\0\1"), reply
print(re.sub(rb"[^ -~]+", b" ", reply[8:]).decode())
