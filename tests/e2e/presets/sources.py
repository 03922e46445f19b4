"""Other projects' tables, from the folder that fetch-sources fills.

An encoding is the pair of config and config1.
"""
import csv
import ctypes
import functools
import json
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from machines import midr

FOLDER = Path(os.environ["EVENT_TABLES"])


def perf_table_name(identity, stepping=0):
    """The folder that perf's mapfile gives a CPU, or None."""
    vendor, family, model = identity.split("-")
    if vendor == "arm":
        arch, cpuid = "arm64", f"{midr(identity):#018x}"
    else:
        maker = {"intel": "GenuineIntel", "amd": "AuthenticAMD"}[vendor]
        arch, cpuid = "x86", f"{maker}-{int(family, 16)}-{int(model, 16):X}"
    for pattern, name in perf_mapfile(arch):
        if re.fullmatch(pattern, cpuid) or re.fullmatch(pattern, f"{cpuid}-{stepping:X}"):
            return f"{arch}/{name}"
    return None


@functools.cache
def perf_mapfile(arch):
    text = (FOLDER / "perf" / arch / "mapfile.csv").read_text().replace("[:xdigit:]", "0-9A-F")
    return [(row[0], row[2]) for row in csv.reader(text.splitlines()) if len(row) == 4]


def perf_entries(folder):
    for path in sorted((FOLDER / "perf" / folder).glob("*.json")):
        entries = json.loads(path.read_text())
        yield from entries if isinstance(entries, list) else []


def perf_encoding(entry, is_arm):
    def number(key):
        return int(entry.get(key, "0").split(",")[0], 0)

    code = number("EventCode")
    if is_arm:
        return code, 0
    return (code & 0xFF | code >> 8 << 32 | number("UMask") << 8 | number("EdgeDetect") << 18
            | number("Invert") << 23 | number("CounterMask") << 24, number("MSRValue"))


@functools.cache
def perf_table(name, pmu):
    """A core's events by their names in upper case. The table "arm64" is the architecture's."""
    is_arm = name.startswith("arm64")
    table = {}
    for entry in perf_entries(name):
        if "ArchStdEvent" in entry:
            standard = entry["ArchStdEvent"].upper()
            if standard in perf_table("arm64", pmu):
                table[standard] = perf_table("arm64", pmu)[standard]
        elif "EventName" in entry and entry.get("Unit", pmu) == pmu:
            table[entry["EventName"].upper()] = perf_encoding(entry, is_arm)
    return table


def perf_events(machine):
    name = perf_table_name(machine.identity, stepping=7 if machine.libpfm == "clx" else 0)
    return perf_table(name or "arm64", "cpu_atom" if machine.pmu == "cpu_atom" else "cpu_core")


class PfmArgument(ctypes.Structure):
    """pfm_perf_encode_arg_t"""
    _fields_ = [("attr", ctypes.c_void_p), ("fstr", ctypes.c_void_p), ("size", ctypes.c_size_t),
                ("rest", ctypes.c_int * 4)]


def libpfm_encode_here(model, names):
    both_modes, perf_event = 9, 1
    os.environ["LIBPFM_FORCE_PMU"] = model
    library = ctypes.CDLL(str(FOLDER / "libpfm.so"))
    library.pfm_initialize()
    found = {}
    for name in names:
        attr = (ctypes.c_uint64 * 32)()
        argument = PfmArgument(ctypes.addressof(attr), None, ctypes.sizeof(PfmArgument))
        if library.pfm_get_os_event_encoding(f"{model}::{name}".encode(), both_modes, perf_event,
                                             ctypes.byref(argument)) == 0:
            found[name] = attr[1], attr[7]
    return found


def libpfm_encode(model, names):
    """Those of the names that libpfm4 knows. It chooses its model once in a process."""
    if not model:
        return {}
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(libpfm_encode_here, model, list(names)).result()


def papi_weights(kind, fields):
    """A definition as {native name: weight}."""
    if kind != "DERIVED_POSTFIX":
        signs = [1] + [-1 if kind == "DERIVED_SUB" else 1] * (len(fields) - 1)
        return {name: sum(sign for sign, other in zip(signs, fields) if other == name)
                for name in fields}

    # Every formula is linear, so a term's weight is the result when it alone is 1.
    def evaluate(one):
        stack = []
        for token in filter(None, fields[0].split("|")):
            if token in "+-*/":
                b, a = stack.pop(), stack.pop()
                stack.append({"+": a + b, "-": a - b, "*": a * b, "/": b and a // b}[token])
            else:
                stack.append(int(token == f"N{one}") if token[0] == "N" else int(token))
        return stack[0]

    return {name: evaluate(index) for index, name in enumerate(fields[1:])}


def papi_presets(model):
    """A run of CPU lines shares the definitions that follow it."""
    found, models, after_cpu = {}, [], False
    for row in csv.reader((FOLDER / "papi_events.csv").read_text().splitlines()):
        row = [field.strip() for field in row if field.strip()]
        if row[:1] == ["CPU"]:
            models, after_cpu = (models if after_cpu else []) + [row[1]], True
        elif row[:1] == ["PRESET"]:
            after_cpu = False
            end = next((i for i, field in enumerate(row) if field in ("NOTE", "LDESC", "SDESC")),
                       len(row))
            if model in models and "CUDA" not in row[1]:
                found[row[1]] = papi_weights(row[2], row[3:end])
    return found
