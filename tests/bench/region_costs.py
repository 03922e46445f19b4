"""What regions cost, beside Debian's PAPI."""
import json
import os
import random
import statistics
from pathlib import Path

from harness import EVENTS, at_most, daemon, lab, output, show

# PAPI refuses to count at paranoid 3, and so does the kernel for the benchmark's own counter.
# Only arm64 has the second switch.
WITH_USER_ACCESS = """
echo 2 >/proc/sys/kernel/perf_event_paranoid
[ -n "$LAB_MODEL" ] || echo 1 >/proc/sys/kernel/perf_user_access
start_pcd
export PC_EVENTS=instructions,cycles PC_OUTPUT=ours.json PAPI_EVENTS=PAPI_TOT_INS,PAPI_TOT_CYC
"""

# Each guest's LAB_MODEL. Debian's PAPI uses rdpmc on x86, and read() on arm64.
GUESTS = {"x86": "icelake", "arm64": ""}


KINDS = {"handle": "named by a handle", "text": "named by other text", "nested": "nested two deep"}


def reported(report: Path) -> float:
    region = json.loads(report.read_text())["regions"][0]
    return region["counts"][0]["value"] / region["calls"]


def instructions() -> None:
    """Instructions of an empty region, in the lab with user access on"""
    for guest, model in GUESTS.items():
        show_instructions(guest, model)
    show_report("x86: with fp-ops beside them", "icelake", "instructions,cycles,fp-ops", 150)
    for cpu, kind in enumerate(["a performance core", "an efficiency core"]):
        show_report(f"hybrid: on {kind}", "alderlake", "instructions,cycles", 100, cpu)


def show_instructions(guest: str, model: str) -> None:
    script = f"""for kind in ours papi add {' '.join(KINDS)}; do
                     PC_OUTPUT=$kind.json bench-regions instructions $kind >$kind
                 done"""
    with lab(WITH_USER_ACCESS + script, LAB_MODEL=model) as work:
        pairs = {kind: float((work / kind).read_text()) for kind in ("ours", "papi", "add", *KINDS)}
        ours = reported(work / "ours.json")
        papi_report = json.loads(next(work.glob("papi_hl_output/*.json")).read_text())
    papi_calls = papi_report["threads"]["0"]["regions"].values()

    show(f"{guest}: a pair in PAPI", f"{pairs['papi']:.0f}")
    show("  a pair in libpcclient", f"{pairs['ours']:.0f}", at_most(pairs["ours"], 250))
    for kind, what in KINDS.items():
        show(f"    {what}", f"{pairs[kind]:.0f}")
    show("  what PAPI reports for it",
         f"{statistics.median(int(call['PAPI_TOT_INS']) for call in papi_calls):.0f}")
    show("  what libpcclient reports for it", f"{ours:.0f}", at_most(ours, 45))
    show("  pc_counter_add() while nobody measures", f"{pairs['add']:.0f}")


def show_report(what: str, model: str, events: str, limit: int, cpu: int = 0) -> None:
    script = f"PC_EVENTS={events} taskset -c {cpu} bench-regions instructions ours >/dev/null"
    with lab(WITH_USER_ACCESS + script, LAB_MODEL=model) as work:
        ours = reported(work / "ours.json")
    show(f"{what}, it reports", f"{ours:.0f}", at_most(ours, limit))


def choose_software_events() -> None:
    """On a host with no PMU, these are what the default list counts."""
    os.environ["PC_EVENTS"] = EVENTS
    os.environ["PAPI_EVENTS"] = ",".join(f"perf::{name.upper()}" for name in EVENTS.split(","))


def has_working_papi() -> bool:
    """PAPI gives up even software events on a CPU that its libpfm4 does not know."""
    works = "Name:   perf_event " in output("papi_component_avail").partition("Active comp")[2]
    if not works:
        show("real PAPI cannot count here; see papi_component_avail", "skipped")
    return works


def pair() -> None:
    """The time of an empty region with four software events: medians of 101 interleaved rounds"""
    choose_software_events()
    peers = ["papi"] if has_working_papi() else []
    with daemon():
        times = output("bench-regions", "time", "bare", "ours", *peers)
    bare, ours, *papi = map(float, times.split())
    show("two bare group reads", f"{bare:.0f} ns")
    if papi:
        show("PAPI against them", f"{papi[0] / bare:.2f}")
    show("libpcclient against them", f"{ours:.0f} ns, {ours / bare:.3f}",
         at_most(ours / bare, 0.15))

    with daemon():
        times = output("bench-regions", "time", "fault", "bare-with-fault", "ours-with-fault")
    fault, bare, ours = map(float, times.split())
    show("the same around a page fault, which is subtracted",
         f"{(ours - fault) / (bare - fault):.2f}")


def faults() -> None:
    """A program that takes 4,096 page faults in each region: medians of 201 rounds"""
    # No one page covers the last list, so its events only count, and are read with read().
    lists = {"nothing": "none", "ours": EVENTS, "plain": EVENTS + ",alignment-faults"}
    rounds = []
    with daemon():
        for _ in range(201):
            times = {}
            for name in random.sample(list(lists), len(lists)):
                os.environ["PC_EVENTS"] = lists[name]
                times[name] = float(output("bench-regions", "faults"))
            rounds.append(times)

    def slower(name: str, other: str) -> float:
        return 100 * (statistics.median(times[name] / times[other] for times in rounds) - 1)

    show("a fault, with nothing counted",
         f"{statistics.median(times['nothing'] for times in rounds):.0f} ns")
    show("counting it makes it slower by", f"{slower('plain', 'nothing'):.1f}%")
    show("fast reads add to that", f"{slower('ours', 'plain'):.1f}%",
         at_most(slower("ours", "plain"), 2))
    show("both together", f"{slower('ours', 'nothing'):.1f}%")


def memory() -> None:
    """Growth of memory after the first 1,000 calls of a region"""
    choose_software_events()
    if has_working_papi():
        papi = int(output("bench-regions", "memory", "papi", "1000000"))
        show("PAPI, for each of a million calls", f"{papi / 999000:.0f} B")
    with daemon():
        ours = int(output("bench-regions", "memory", "ours", "10000000"))
    show("libpcclient, for all of ten million", f"{ours} B", at_most(ours, 0))


def show_papi_instructions(guest: str, model: str) -> None:
    with lab(WITH_USER_ACCESS + """
             for call in read pair; do for library in real layer; do
                 bench-papi-$library instructions $call >>$call
             done; done
             work_in_memory
             cp /opt/pcd/bin/bench-papi-layer /tmp/bin
             as_user bench-papi-layer time component >component""", LAB_MODEL=model) as work:
        first = float((work / "component").read_text()) / 1e6
        show(f"{guest}: ms of the first PAPI_get_component_info", f"{first:.1f}",
             at_most(first, 20))
        for call in "read", "pair":
            real, layer = map(float, (work / call).read_text().split())
            show(f"{guest}: instructions of a {call}, real and ours", f"{real:.0f}, {layer:.0f}",
                 at_most(layer, 120 if call == "read" else 250) if model else "")


def papi() -> None:
    """The same program on real PAPI and on the layer"""
    for guest, model in GUESTS.items():
        show_papi_instructions(guest, model)

    firsts = []
    for _ in range(11):
        with daemon():
            firsts.append([float(output("bench-papi-layer", "time", "component")) / 1e6
                           for _ in range(2)])
    first, second = map(statistics.median, zip(*firsts))
    show("host: ms of it in a new daemon's first client, and its next",
         f"{first:.1f}, {second:.1f}", at_most(first, 20))

    choose_software_events()
    if not has_working_papi():
        return
    with daemon():
        for call in "read", "pair":
            rounds = [[float(output(f"bench-papi-{library}", "time", call))
                       for library in ("real", "layer")] for _ in range(31)]
            real, layer = [statistics.median(times) for times in zip(*rounds)]
            show(f"host: ns of a {call}, real and ours", f"{real:.0f}, {layer:.0f}")
            show("  ours against real", f"{layer / real:.2f}", at_most(layer / real, 0.2))
