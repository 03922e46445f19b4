"""A stand-in for the daemon. Usage: replay.py FILE... Answers each request with the next file."""
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as listener:
    listener.bind(os.environ["PC_SOCKET"])
    listener.listen()
    open("listening", "w").close()
    client, _ = listener.accept()
    for name in sys.argv[1:]:
        client.recv(65536)
        with open(name, "rb") as reply:
            client.sendall(reply.read())
