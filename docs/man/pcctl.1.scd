pcctl(1)

# NAME

pcctl - count CPU events through pcd, with no privilege

# SYNOPSIS

*pcctl* _verb_ [_option_]... [_operand_]...

# VERBS

*stat* [_target_] *--* _command_...
	Runs the command and counts it, its children and its regions, or else
	_target_ while it runs. Reports on stderr.

*start* [_target_]
	Starts a session and prints its id. With no target, it counts the parent of
	*pcctl* and all that it runs from then on. In a script, pass *-p $$*.

*read* [_id_|_name_], *stop* [_id_|_name_]
	Print a session's values; *stop* also ends it. With no operand they take the
	parent's session, else your only one.

*read --job* [_id_]
	Prints what the watches have counted of your batch job, during or after it.

*list*
	Lists your sessions.

*events* [_pattern_]
	Lists what you can count. The pattern is a substring, a glob or a kind.

*info*
	Describes the machine, the daemon, and your rights and quotas.

*validate*
	Checks the counters against work of known size.

*record* [*-p* _pid_] [[*--*] _command_...]
	Samples a command or a process, with its threads and children, and writes
	a profile in pprof's format, by default to _pc-profile.pb.gz_.

*report* _file_|_folder_...
	Prints a saved report or profile, or merges those of many ranks.

*top* [*jobs*|*cgroups*|*cpus*]
	Shows live rates of what the watches count. Its last line lists the keys.

*watches*
	Lists the watches, and what each fails to count.

*export*
	Prints the watches' totals for Prometheus. For root and monitors.

*job* *begin*|*end* _id_
	For root, from a Prolog and an Epilog: says who owns a batch job, and sums
	it up.

# TARGETS

*-p*, *--pid* _pid_[,_pid_...]
	Processes: all their threads, and the children they start from now on.

*-t*, *--tid* _tid_
	One thread.

*-G*, *--cgroup* _path_
	A cgroup and those beneath it, relative to the cgroup v2 root or in full.

*--job* [_id_]
	A batch job; by default the one that *pcctl* runs in.

*-C*, *--cpu* _list_, *-a*, *--all-cpus*
	CPUs such as 0-3,8, or the whole machine. For root and monitors.

# OPTIONS

*pcctl* _verb_ *--help* lists those that a verb takes.

*-e*, *--event* _events_
	What to count, spelled as for perf, in any letter case. A group such as
	{instructions,cycles} is counted at the same moments. :u, :k and :uk choose
	the mode.

*-M*, *--metric* _metrics_
	Any of ipc, cache, branch, stalls, tlb and flops.

*-I*, *--interval* _ms_
	Report on each interval.

*-r*, *--repeat* _n_
	Run the command _n_ times, and print the mean and the standard deviation.

*-F*, *--frequency* _hz_
	Samples in a second of each thread's running. The default is 1000.

*-o*, *--output* _file_
	Write the results there.

*--name* _name_
	A name to use in place of the session's id.

*--reset*
	After this read, count from zero again.

*--per-thread*, *--per-cpu*
	Also show each thread or CPU.

*--json*, *--csv*
	Print for programs.

*--folded*, *--svg*
	Print a profile's stacks for flame-graph tools, or draw the flame graph.

*--all*
	For *events*: also list what you cannot count, and why.

*--sort* _column_, *-b*, *--batch*, *-n*, *--iterations* _n_
	For *top*: the order of the rows, plain tables, and how many.

*--listen* _address_:_port_
	For *export*: serve /metrics over HTTP, to all who can connect.

*--user* _user_
	For *job begin*: the owner, in place of *SLURM_JOB_UID*.

# STATUSES

Every value has one.

*exact*
	Counted all the time.

*estimated*
	Counted for part of the time and scaled up, with a 95% interval if possible.

*partial*
	Something is known to be missing, and a footnote says what.

*not-counted*
	There is no value, and a footnote says why.

# ENVIRONMENT

*PC_SOCKET*
	The daemon's socket, in place of _/run/pcd/pcd.sock_.

*PC_EVENTS*, *PC_METRICS*
	The default events and metrics.

# EXIT STATUS

0, 1 for a failure, or 2 for bad usage. A verb that runs a command passes on its
status, or 128 plus its signal, and uses 125, 126 and 127 as *env*(1) does.

# EXAMPLES

```
pcctl stat -M ipc -- ./solver
pcctl start; make; pcctl stop
```

# SEE ALSO

*pcclient*(3), *pcd*(8), and the manual in _/usr/share/doc/pcd_.
