"""
take_copies.py SCHEMA_FOLDER COMMAND...: samples a command with copies of its stack, and writes
the profile's id to the file "id". Once the file "take" exists, it prints the first page of copies.
"""
import os
import pathlib
import re
import socket
import struct
import subprocess
import sys
import time


def convert(option, data):
    command = ["protoc-c", "-I", sys.argv[1], option, "pcd.proto"]
    return subprocess.check_output(command, input=data)


def ask(text):
    message = convert("--encode=pcd.Request", text.encode())
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(os.environ["PC_SOCKET"])
        client.sendall(b"PC" + struct.pack(">HI", 1, len(message)) + message)
        client.shutdown(socket.SHUT_WR)
        return convert("--decode=pcd.Reply", client.makefile("rb").read()[8:]).decode()


with subprocess.Popen(["sh", "-c", 'echo; read -r _; exec "$@"', "sh", *sys.argv[2:]],
                      stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
    child.stdout.readline()
    reply = ask(f"sample {{ pid: {child.pid} on_exec: true copies_stacks: true }}")
    child.communicate(b"\n")
number = re.search(r"\bid: (\d+)", reply)[1]
pathlib.Path("id").write_text(number)
while not os.path.exists("take"):
    time.sleep(0.01)
while "more: true" in ask(f"profile {{ id: {number} action: FINISH }}"):
    pass
print(ask(f"profile {{ id: {number} action: TAKE_COPIES }}"))
