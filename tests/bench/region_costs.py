"""What regions cost, beside Debian's PAPI."""
import json
import os
import statistics

from harness import at_most, daemon, lab, output, show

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


def instructions() -> None:
    """Instructions of an empty region, in the lab with user access on"""
    for guest, model in GUESTS.items():
        show_instructions(guest, model)


def show_instructions(guest: str, model: str) -> None:
    script = "for kind in ours papi add; do bench-regions instructions $kind >$kind; done"
    with lab(WITH_USER_ACCESS + script, LAB_MODEL=model) as work:
        ours, papi, add = (float((work / kind).read_text()) for kind in ("ours", "papi", "add"))
        region = json.loads((work / "ours.json").read_text())["regions"][0]
        papi_report = json.loads(next(work.glob("papi_hl_output/*.json")).read_text())
    reported = region["counts"][0]["value"] / region["calls"]
    papi_calls = papi_report["threads"]["0"]["regions"].values()

    show(f"{guest}: a pair in PAPI", f"{papi:.0f}")
    show("  a pair in libpcclient", f"{ours:.0f}", at_most(ours, 400))
    show("  what PAPI reports for it",
         f"{statistics.median(int(call['PAPI_TOT_INS']) for call in papi_calls):.0f}")
    show("  what libpcclient reports for it", f"{reported:.0f}", at_most(reported, 80))
    show("  pc_counter_add() while nobody measures", f"{add:.0f}")


def choose_software_events() -> None:
    os.environ["PC_EVENTS"] = "task-clock,page-faults,context-switches"
    os.environ["PAPI_EVENTS"] = "perf::TASK-CLOCK,perf::PAGE-FAULTS,perf::CONTEXT-SWITCHES"


def has_working_papi() -> bool:
    """PAPI gives up even software events on a CPU that its libpfm4 does not know."""
    works = "Name:   perf_event " in output("papi_component_avail").partition("Active comp")[2]
    if not works:
        show("real PAPI cannot count here; see papi_component_avail", "skipped")
    return works


def pair() -> None:
    """The time of an empty region with three software events: medians of 101 interleaved rounds"""
    choose_software_events()
    peers = ["papi"] if has_working_papi() else []
    with daemon():
        times = output("bench-regions", "time", "bare", "ours", *peers)
    bare, ours, *papi = map(float, times.split())
    show("two bare group reads", f"{bare:.0f} ns")
    if papi:
        show("PAPI against them", f"{papi[0] / bare:.2f}")
    show("libpcclient against them", f"{ours / bare:.2f}", at_most(ours / bare, 1.15))

    with daemon():
        times = output("bench-regions", "time", "work", "bare-with-work", "ours-with-work")
    work, bare, ours = map(float, times.split())
    show(f"the same around {work / 1000:.1f} us of work", f"{(ours - work) / (bare - work):.2f}")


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
             done; done""", LAB_MODEL=model) as work:
        for call in "read", "pair":
            real, layer = map(float, (work / call).read_text().split())
            show(f"{guest}: instructions of a {call}, real and ours", f"{real:.0f}, {layer:.0f}")
            show("  ours against real", f"{layer / real:.3f}", at_most(layer / real, 0.1))


def papi() -> None:
    """The same program on real PAPI and on the layer"""
    for guest, model in GUESTS.items():
        show_papi_instructions(guest, model)

    if not has_working_papi():
        return
    choose_software_events()
    with daemon():
        for call in "read", "pair":
            rounds = [[float(output(f"bench-papi-{library}", "time", call))
                       for library in ("real", "layer")] for _ in range(31)]
            real, layer = [statistics.median(times) for times in zip(*rounds)]
            show(f"host: ns of a {call}, real and ours", f"{real:.0f}, {layer:.0f}")
            show("  ours against real", f"{layer / real:.2f}", at_most(layer / real, 1))
