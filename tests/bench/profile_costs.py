"""What sampling costs the program and the daemon."""
import json
import statistics
import subprocess
import tempfile
import time

from harness import at_most, daemon, output, show, total


def slowdown() -> None:
    """A loop that times itself, sampled at 1 kHz: medians over 41 interleaved rounds"""
    with daemon(), tempfile.NamedTemporaryFile() as file:
        options = ["-e", "cpu-clock:u", "-F", "1000", "-o", file.name, "--"]
        tools = [[], ["pcctl", "record", *options], ["perf", "record", "-qgNB", *options]]

        def seconds(tool: list[str]) -> float:
            return float(subprocess.run([*tool, "sampled", "time", "200000000"], check=True,
                                        capture_output=True).stdout)

        rounds = [[seconds(tool) for tool in tools] for _ in range(41)]
    ours, perf = (100 * statistics.median(times[i] / times[0] - 1 for times in rounds)
                  for i in (1, 2))
    show("slower under perf record", f"{perf:.2f}%")
    show("slower under pcctl record", f"{ours:.2f}%",
         f"{at_most(ours, 2)}; {at_most(ours, round(perf, 2))}")


def memory() -> None:
    """The daemon's anonymous memory, while four threads are sampled at 4 kHz for 20 s"""
    with daemon() as server, tempfile.NamedTemporaryFile() as file:
        with subprocess.Popen(["pcctl", "record", "-F", "4000", "-o", file.name, "--", "sampled",
                               "split", "20000000000"], stderr=subprocess.DEVNULL) as recorder:
            time.sleep(2)
            before = total([server], "status", "RssAnon")
            time.sleep(18)
            growth = total([server], "status", "RssAnon") - before
            recorder.terminate()
        show("samples", str(json.loads(output("pcctl", "report", "--json", file.name))["samples"]))
    show("growth after the first 2 s", f"{growth} KiB")
