"""make_analyses.py FOLDER RANKS THREADS [STEPS [SOLVERS]]: a made-up analysis for each rank.

Every thread works for 6 s of a 10 s run, except thread 2 of the rank at three quarters, which works
for 9 s. Hosts have four ranks each. STEPS adds so many regions to "solve", and SOLVERS so many call
stacks that only this rank has.
"""
import json
import pathlib
import sys

S = 10**9
TOPDOWN = [("retiring", "topdown", 25), ("bad-speculation", "topdown", 5),
           ("frontend-bound", "topdown", 10), ("backend-bound", "topdown", 60),
           ("memory-bound", "backend-bound", 45), ("core-bound", "backend-bound", 15)]
ROOFLINE = [
    {"name": "wall-gflops", "unit": "GFLOP/s", "rows": [0],
     "formula": "wall-gflops = flops / elapsed / 1e9"},
    {"name": "arithmetic-intensity", "unit": "FLOP/B", "rows": [0, 1],
     "formula": "arithmetic-intensity = flops / bytes"}]


def value(number, **more):
    return {"value": number, "status": "exact", "coverage": 1, **more}


def count(event, number):
    return value(number, event=event, mode="user")


def roofline(flops, traffic, ns):
    return {"counts": [count("flops", flops), count("bytes", traffic)],
            "metrics": [value(flops / ns, name="wall-gflops", unit="GFLOP/s"),
                        value(flops / traffic, name="arithmetic-intensity", unit="FLOP/B")]}


def region(path, times, rank, pid, intensity=0.25):
    longest = max(times)
    return {"name": path[-1], "path": path, "calls": len(times), "open": 0, "wall_ns": sum(times),
            "longest_ns": longest, **roofline(int(8 * longest * intensity), 8 * longest, longest),
            "balance": {"threads": len(times), "work_ns": sum(times), "slowest": {
                "work_ns": longest, "pid": pid, "tid": pid + times.index(longest), "rank": rank}},
            "threads": [{"pid": pid, "tid": pid + i, "calls": 1, "open": 0, "wall_ns": ns,
                         "counts": []} for i, ns in enumerate(times) if len(times) <= 8]}


def profile(rank, solvers):
    calls = [[-1, "main", 0, 0, 0], [0, "solve", 0, 100, S], [1, "stencil", 0, 500, 5 * S],
             [0, "MPI_Allreduce", 1, 300, 3 * S], [0, "setup", 0, 100, S]]
    calls += [[1, f"solver_{rank}_{i}", 0, 1, 1000 + rank + i] for i in range(solvers)]
    return {"event": "cpu-clock", "unit": "ns", "lost": 0, "calls": calls,
            "files": ["/opt/ocean", "/usr/lib/libmpi.so.40"]}


def analysis(rank, ranks, threads, steps=0, solvers=0):
    pid, first_cpu = 1000 * (rank + 1), rank % 4 * threads
    work = [9 * S if (rank, i) == (ranks * 3 // 4, 2) else 6 * S for i in range(threads)]
    totals = roofline(20 * S, 80 * S, 10 * S)
    totals["counts"].append(count("slots", 100 * S))
    for name, parent, share in TOPDOWN:
        totals["metrics"].append(value(
            share, name=name, unit="%", parent=parent, scale=100, numerator=f"{name}-slots",
            denominator="slots", rows=[len(totals["counts"]), 2]))
        totals["counts"].append(count(f"{name}-slots", share * S))
    busy = [1] * 4 + [threads * (0.5 if rank % 2 else 1)] * 15 + [None]
    return {
        "version": 1, "host": f"node{rank // 4}", "job": "77", "rank": rank, "session": rank + 1,
        "command": ["./ocean", "-n", "512"], "target": {"kind": "process", "pids": [pid]},
        "started_ms": 1800000000000, "elapsed_ns": 10 * S, "ended": True, "exit_status": 0,
        **totals, "formulas": ROOFLINE, "region_formulas": ROOFLINE, "notes": [],
        "regions": [region(["setup"], [S], rank, pid, 0.05), region(["solve"], work, rank, pid),
                    region(["solve", "halo"], [S // 2] * threads, rank, pid, 0.01),
                    region(["solve", "stencil"], [ns - S for ns in work], rank, pid, 2),
                    *(region(["solve", f"step {i}"], [10**6 + i] * threads, rank, pid)
                      for i in range(steps))],
        "timeline": {"ends_ns": [S // 2 * (i + 1) for i in range(20)],
                     "series": [{"name": "cpus-utilized", "values": busy}]},
        "analysis": {
            "cpu": "Example 9000", "allowed_cpus": f"{first_cpu}-{first_cpu + threads - 1}",
            "peak": {"cpus": 8 * threads, "vector_gflops": 800, "scalar_gflops": 100,
                     "gb_per_s": 50},
            "thread_times": [{"pid": pid, "tid": pid + i, "rank": rank, "name": "ocean",
                              "born_ns": 0, "cpu_ns": 9 * S, "queued_ns": 10**6 + i,
                              "work_ns": ns, "mpi_ns": (9 * S - ns) * (i == 0),
                              "openmp_ns": (9 * S - ns) * (i > 0)} for i, ns in enumerate(work)],
            "profile": profile(rank, solvers)}}


def main():
    folder, ranks = pathlib.Path(sys.argv[1]), int(sys.argv[2])
    folder.mkdir()
    for rank in range(ranks):
        document = analysis(rank, ranks, *map(int, sys.argv[3:]))
        (folder / f"{rank}.json").write_text(json.dumps(document))


main()
