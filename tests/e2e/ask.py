"""ask.py SCHEMA_FOLDER [FRAME]: one request to the daemon, as helpers.bash describes it."""
import os
import pathlib
import socket
import struct
import subprocess
import sys


def convert(option, data):
    command = ["protoc-c", "-I", sys.argv[1], option, "pcd.proto"]
    return subprocess.check_output(command, input=data)


if len(sys.argv) > 2:
    frame = pathlib.Path(sys.argv[2]).read_bytes()
else:
    text = sys.stdin.read().replace("PID", str(os.getpid()))
    message = convert("--encode=pcd.Request", text.encode())
    frame = b"PC" + struct.pack(">HI", 1, len(message)) + message

client = socket.socket(socket.AF_UNIX)
client.connect(os.environ["PC_SOCKET"])
client.sendall(frame)
client.shutdown(socket.SHUT_WR)
sys.stdout.buffer.write(convert("--decode=pcd.Reply", client.makefile("rb").read()[8:]))
