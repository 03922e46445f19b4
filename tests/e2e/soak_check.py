"""Compares what pcd said about one run of the soak with the program's own ledger.

Usage: soak_check.py steady|recovers|refuses, in the folder of the run.

While the daemon is steady, every value has to be exact unless the program itself upset it. One that
recovers is steady from the ledger's line "recovered" on. One that refuses may do so at any time.
"""
import collections
import glob
import json
import math
import os
import sys

# getrusage() counts a fault once it is over, and perf as it begins, and again if a signal makes it
# start afresh. This is well below the smallest piece of work.
SLACK = 8
SMALLEST_WORK = 32
FEWEST_EXACT = 300

STEADY = sys.argv[1] == "steady"
problems = []
statuses = collections.defaultdict(collections.Counter)


def require(condition, where, problem):
    if not condition:
        problems.append(f"{where}: {problem}")


def load(path):
    with open(path) as file:
        return json.load(file)


def lines_of(path):
    with open(path, errors="replace") as file:
        return file.read().splitlines()


def check_value(source, where, count, low, high, must_be_exact):
    statuses[source][count["status"]] += 1
    if count["status"] == "exact":
        require(low <= count["value"] <= high, where,
                f"{count['value']} is exact, but not between {low} and {high}")
    else:
        require(count.get("reason"), where, f"{count['status']} with no reason")
        require(not must_be_exact, where, f"{count['status']} for no cause: {count.get('reason')}")


def mark_steady(lines):
    """A process that was orphaned before the recovery may still suffer from what came before."""
    earlier, has_recovered = set(), False
    for line in lines:
        if line["kind"] == "recovered" and sys.argv[1] == "recovers":
            has_recovered = True
            earlier.discard(line["pid"])
        if not has_recovered:
            earlier.add(line["pid"])
        line["steady"] = STEADY or line["pid"] not in earlier


def calls_of(ledger):
    """Each begin, with what became of it as its kind. It stays "begin" if its process ended."""
    calls = {}
    for line in ledger:
        if "id" in line:
            calls.setdefault((line["pid"], line["id"]), {}).update(line)
    return list(calls.values())


def grouped(items, key):
    groups = collections.defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


class Expected:
    """What the ledger says of some calls of one region."""

    def __init__(self, calls):
        kinds = grouped(calls, lambda call: call["kind"])
        finished, jumps, unknown = kinds["finished"], kinds["jumped"], kinds["begin"]

        self.is_short = calls[0]["path"].endswith("/short")
        # The jump may come before any work at all.
        self.least_work = 0 if "jump-" in calls[0]["path"] else SMALLEST_WORK
        self.finished = len(finished) + sum(jump["finished"] for jump in jumps)
        self.begun = len(finished) + sum(jump["begun"] for jump in jumps)
        self.abandoned, self.open = len(kinds["abandoned"]), len(kinds["open"])
        self.refused = len(kinds["refused"])
        # A jump may have cut one call short, and the end of the process one for each thread.
        self.uncertain = math.inf if self.is_short and unknown else len(jumps) + len(unknown)
        self.low = sum(call["low"] for call in finished)
        self.high = sum(call["high"] + SLACK for call in finished + jumps)
        self.is_steady = all(call["steady"] for call in calls)
        self.may_have_more = bool(unknown)
        self.is_upset = bool(self.abandoned or unknown or not finished
                             or any(call["upset"] for call in finished))

    def bounds(self, n_calls):
        extra = n_calls - self.finished
        low = n_calls if self.is_short else self.low + max(extra, 0) * self.least_work
        return low, math.inf if extra > 0 and self.may_have_more else self.high


def check_sum(source, where, entry, calls, report):
    """entry is a region, or one thread's share of it."""
    expected, count = Expected(calls), entry["counts"][0]
    abandoned = entry.get("abandoned", 0)
    unfinished = entry["open"] + abandoned

    require(entry["calls"] <= expected.finished + expected.uncertain, where,
            f"{entry['calls']} calls, but only {expected.finished} finished")
    require(unfinished <= expected.abandoned + expected.open + expected.uncertain, where,
            f"{unfinished} calls are open or abandoned, which is too many")
    if count["status"] == "exact":
        require(entry["calls"] >= expected.finished and not expected.refused, where,
                f"exact with {entry['calls']} of {expected.finished + expected.refused} calls")
        require(not abandoned and not expected.abandoned, where, "exact with an abandoned call")
    # Under stat, a process that went missing earlier may be missing from any sum.
    is_steady = STEADY or expected.is_steady and source != "stat"
    if is_steady:
        require(entry["calls"] >= expected.finished, where, "finished calls are missing")
        require(abandoned >= expected.abandoned, where, "an abandoned call is not reported")
        require(entry["calls"] + unfinished >= expected.begun + expected.abandoned + expected.open
                or expected.is_short and report.get("dropped"), where, "a call is lost unreported")

    check_value(source, where, count, *expected.bounds(entry["calls"]),
                is_steady and not expected.is_upset)


def check_regions(source, name, report, calls):
    by_path = grouped(calls, lambda call: (call["phase"], call["path"]))

    for region in report["regions"]:
        key = region.get("phase", False), "/".join(region["path"])
        where, own = f"{name}, {'phase' if key[0] else 'region'} {key[1]}", by_path.pop(key, None)
        require(own, where, "the program never began it")
        if not own:
            continue
        check_sum(source, where, region, own, report)

        by_thread = grouped(own, lambda call: call["tid"])
        for share in region["threads"]:
            require(share["tid"] in by_thread, where, f"thread {share['tid']} never began it")
            if share["tid"] in by_thread:
                check_sum(source, f"{where}, thread {share['tid']}", share,
                          by_thread[share["tid"]], report)

    admits_loss = not STEADY and report.get("dropped")
    for (_, path), own in by_path.items():
        expected = Expected(own)
        require(admits_loss or not expected.finished + expected.abandoned + expected.refused,
                f"{name}, {path}", "it is missing, and nothing is said to be dropped")


def check_reports(ledger, calls):
    """The files that processes wrote, and the tables that the daemon kept of the others."""
    by_pid, seen = grouped(calls, lambda call: call["pid"]), collections.defaultdict(set)

    for source, pattern in ("report", "**/pc-report-*.json"), ("kept", "kept/*.json"):
        for name in glob.glob(pattern, recursive=True):
            report = load(name)
            pid = report["target"]["pids"][0]
            seen[source].add(pid)
            # A table that the daemon made after its client had given up was never written to.
            if STEADY or source == "report" or report["regions"]:
                check_regions(source, name, report, by_pid[pid])

    for end in ledger["exit"] if os.path.isdir("reports") else []:
        where = f"process {end['pid']}, which left through {end['how']}"
        if any(call["kind"] == "finished" for call in by_pid[end["pid"]]):
            if end["how"] == "exit":
                require(end["pid"] in seen["report"], where, "it wrote no report")
            elif STEADY:
                require(end["pid"] in seen["kept"], where, "the daemon did not keep its regions")


def check_stat(ledger, calls):
    if not os.path.getsize("stat.json"):
        said = [line for line in lines_of("stderr") if line.startswith("pcctl: ")]
        require(said and not STEADY, "pcctl stat", f"it gave no result, and said {said}")
        return

    report = load("stat.json")
    check_regions("stat", "stat.json", report, calls)
    high = ledger["total"][0]["high"] + SLACK * (len(ledger["exit"]) + len(ledger["jumped"]))
    check_value("stat", "stat.json, the whole run", report["counts"][0],
                sum(end["work"] for end in ledger["exit"]), high, STEADY)


def check_readings(ledger):
    for line in ledger["value"]:
        check_value(line["source"], f"a {line['source']} of thread {line['tid']}", line,
                    line["low"], line["high"] + SLACK, line["steady"] and not line["upset"])
    for line in ledger["failed"] + ledger["refused"]:
        require(not line["steady"] or line.get("upset"), f"thread {line['tid']}",
                f"a call failed for no cause: {line['error']}")


def check_output(ledger):
    require(sorted(lines_of("stdout")) == sorted(line["text"] for line in ledger["print"]),
            "stdout", "it is not what the program printed")
    for line in lines_of("stderr"):
        require(not STEADY and line.startswith(("libpcclient: ", "pcctl: ")), "stderr", line)


def check_coverage(ledger):
    """A run in which little happened, or little was exact, would pass everything else."""
    for kind in "finished", "abandoned", "jumped", "cancelled", "closed", "print", "value":
        require(ledger[kind], "the ledger", f"it has no line of the kind '{kind}'")
    require(len(ledger["exit"]) > 1, "the ledger", "nothing forked")

    everything = sum(statuses.values(), collections.Counter())
    # Calls fail fast while the daemon is away, so their number depends on how long that took.
    least = sum(everything.values()) / 2 if STEADY else FEWEST_EXACT
    require(everything["exact"] >= least, "all values", f"too few are exact: {dict(everything)}")


def main():
    lines = [json.loads(line) for line in lines_of("ledger")]
    mark_steady(lines)
    ledger, calls = grouped(lines, lambda line: line["kind"]), calls_of(lines)

    check_output(ledger)
    require(ledger["total"], "the program", "it did not run to its end")
    if ledger["total"]:
        check_readings(ledger)
        check_reports(ledger, calls)
        if os.path.exists("stat.json"):
            check_stat(ledger, calls)
        check_coverage(ledger)

    for source, counted in sorted(statuses.items()):
        print(f"{source}: {counted['exact']} of {sum(counted.values())} values are exact")
    for problem in problems[:30]:
        print(problem)
    return f"{len(problems)} problems" if problems else 0


sys.exit(main())
