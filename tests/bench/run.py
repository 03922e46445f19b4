"""Usage, as root: run.py BUILD [NAME]... Each figure stands beside its peer from the same run."""
import os
import sys

import arrival_costs
import cgroup_costs
import daemon_costs
import first_region_costs
import forwarding_costs
import profile_costs
import region_costs
import result_costs
import rotation_errors
import scrape_sizes
import stress_runs
import watch_costs

BENCHMARKS = {
    "startup": daemon_costs.startup,
    "sharing": daemon_costs.sharing,
    "idle": daemon_costs.idle,
    "instructions": region_costs.instructions,
    "pair": region_costs.pair,
    "first-region": first_region_costs.first_region,
    "faults": region_costs.faults,
    "memory": region_costs.memory,
    "merge": result_costs.merge,
    "exit-report": result_costs.exit_report,
    "children": result_costs.children,
    "papi": region_costs.papi,
    "forwarding": forwarding_costs.forwarding,
    "sampling": profile_costs.slowdown,
    "sampling-report": profile_costs.report,
    "sampling-threads": profile_costs.threads,
    "sampling-reader": profile_costs.reader,
    "sampling-memory": profile_costs.memory,
    "analyze": profile_costs.analyze,
    "analyze-lab": profile_costs.analyze_in_lab,
    "rotation": rotation_errors.rotation,
    "scrape": watch_costs.scrape,
    "scrape-latency": watch_costs.scrape_latency,
    "scrape-sizes": scrape_sizes.scrape_sizes,
    "churn": watch_costs.churn,
    "live-cgroups": cgroup_costs.live_cgroups,
    "cgroup-descriptors": cgroup_costs.descriptors,
    "cgroup-switch": cgroup_costs.switch,
    "cgroup-moves": cgroup_costs.moves,
    "arrival": arrival_costs.with_perf_event,
    "arrival-bpf": arrival_costs.with_bpf,
    "watched-switch": watch_costs.watched_switch,
    "job-start": watch_costs.job_start,
    "crowd": stress_runs.crowd,
    "flood": stress_runs.flood,
    "huge-attach": stress_runs.huge_attach,
    "huge-read": stress_runs.huge_read,
    "session-churn": stress_runs.session_churn,
    "kills": stress_runs.kills,
}


def main() -> None:
    build, *names = sys.argv[1:]
    os.environ["PATH"] = f"{build}/bin:{os.environ['PATH']}"
    for name in names:
        if name not in BENCHMARKS:
            sys.exit(f"there is no benchmark '{name}'; choose from {', '.join(BENCHMARKS)}")
    for name in names or BENCHMARKS:
        print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
        BENCHMARKS[name]()


if __name__ == "__main__":
    main()
