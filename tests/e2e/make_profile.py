"""Writes a profile in pprof's format, not gzipped, from lines on stdin:

    type NAME UNIT          a sample type
    default NAME            the default one
    comment TEXT
    file PATH               the binary of the frames that first come up from here on
    thread NAME ID          the thread of the samples that follow
    VALUE... | FRAME | ...  a sample, with its outermost frame first

A frame is NAME or NAME @ SOURCE:LINE. It begins with + if it was inlined, and ? is an address
with no function. Unlike pcd's, the ids are sparse and in falling order.
"""
import itertools
import sys
import time

strings = {"": 0}
ids = itertools.count(10**12, -7)
known = {}


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, str):
        value = strings.setdefault(value, len(strings))
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def put(number, value):
    sys.stdout.buffer.write(field(number, value))


def item(number, content):
    """The id of a mapping, location or function, which is written if it is new."""
    if (number, content) not in known:
        known[number, content] = next(ids)
        put(number, field(1, known[number, content]) + content)
    return known[number, content]


def line_of(frame):
    if frame == "?":
        return b""
    name, _, place = frame.partition(" @ ")
    source, _, number = place.rpartition(":")
    function = item(5, field(2, name) + field(4, source))
    return field(4, field(1, function) + field(2, int(number or 0)))


def locations_of(frames, mapping):
    lines = b""
    for frame in reversed(frames):
        lines += line_of(frame.removeprefix("+"))
        if not frame.startswith("+"):
            yield item(4, field(2, mapping[frame]) + lines)
            lines = b""


def main():
    binary, labels, mapping = "/bin/program", b"", {}
    put(9, time.time_ns())
    for line in sys.stdin.read().splitlines():
        word, _, rest = line.partition(" ")
        if word == "type":
            put(1, field(1, rest.split()[0]) + field(2, rest.split()[1]))
        elif word in ("comment", "default"):
            put(13 if word == "comment" else 14, rest)
        elif word == "file":
            binary = rest
        elif word == "thread":
            labels = field(3, field(1, "thread") + field(2, rest.split()[0]))
            labels += field(3, field(1, "tid") + field(3, int(rest.split()[1])))
        else:
            values, *frames = line.split(" | ")
            for frame in frames:
                mapping.setdefault(frame, item(3, field(5, binary) + field(7, 1)))
            parts = [field(1, location) for location in locations_of(frames, mapping)]
            put(2, b"".join(parts + [field(2, int(value)) for value in values.split()]) + labels)
    for text in strings:
        put(6, text.encode())


main()
