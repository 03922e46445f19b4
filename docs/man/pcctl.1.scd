pcctl(1)

# NAME

pcctl - count CPU events through pcd, with no privilege

# SYNOPSIS

*pcctl* _verb_ [_option_]... [_operand_]...

# DESCRIPTION

*pcctl* counts events such as instructions and page faults, as *perf stat* does.
The daemon *pcd*(8) opens the counters, so it works for plain users at any
perf_event_paranoid. For example:

```
$ pcctl stat -e task-clock,page-faults -- ./numbers
398865 primes, and the digits add up to 82350428
'./numbers': 305.516 ms

EVENT             VALUE  MODE         STATUS
task-clock   304.775 ms  user+kernel  exact
page-faults       3,965  user+kernel  exact
```

A _session_ is a list of events that the daemon counts for you, and its _target_
is what they are counted on. A _region_ is a stretch of code that a program has
marked with *pcclient*(3). A _watch_ counts cgroups or CPUs all the time, and is
set up in *pcd.conf*(5). A _monitor_ is root, or a user whom that file allows to
count everything.

# VERBS

*stat* [_target_] [[*--*] _command_...]
	Runs the command, and counts it, its children and its regions. With a
	_target_, it counts that instead, for as long as the command runs, or with no
	command until Ctrl-C or the target's end. The report goes to stderr. See also
	*PERF'S OPTIONS*.

*analyze* *--* _command_...
	Runs the command once, and prints one page on stderr: the CPUs that it used,
	its serial time, MPI time and imbalance, what limits it inside the CPU, its
	hottest regions and functions, and up to two findings with what to try. *-o*
	also saves the analysis for *report* and *diff*. Under *mpirun* or *srun*,
	each rank saves a file in place of the page.

*run* [*-v*] [*--*] _command_...
	Becomes the command, with a preloaded library that has *pcd* answer its calls
	of *perf_event_open*(2). So perf, PAPI and other tools can count your own
	tasks in user mode at any perf_event_paranoid. This needs the grant *forward*
	in *pcd.conf*(5), or *forward_sampling* to sample too. The command and its
	children are shown perf_event_paranoid as 2. Static and setuid programs are
	not served, nor are those that make the system call without libc. With *-v*
	or *--verbose*, each call that fails gets a line on stderr with the reason.

*start* [_target_]
	Starts a session, and prints its id. With no target, it counts the parent
	of *pcctl*, and all that the parent runs from then on. In a script, name the
	shell with *-p $$*.

*read* [_id_|_name_], *stop* [_id_|_name_]
	Both print a session's values, and *stop* also ends the session. With no
	operand, they take the session that counts the parent of *pcctl*, or else
	your only session.

*stop --all*
	Prints and ends each of your own sessions.

*read --job* [_id_]
	Prints what the watches have counted for your batch job, while it runs or
	afterwards.

*list*
	Lists your sessions.

*events* [_pattern_]
	Lists the events that you can count. The pattern is a substring, a glob, or
	a kind of event such as *preset*.

*info*
	Describes the machine, the daemon, and your rights and quotas.

*validate* [*--peak*]
	Checks the counters against work of known size. With *--peak*, it instead
	measures the FLOP rate and the memory bandwidth that your CPUs can reach,
	which needs no daemon. It keeps them in _$XDG_STATE_HOME/pcd/_, by default
	_~/.local/state/pcd/_, in a file for each host and number of CPUs.

*record* [*-p* _pid_ | *-t* _tid_] [[*--*] _command_...]
	Takes a profile, which shows the functions that do the work of a command or
	a process, including its threads and children, or of one thread. The profile is
	written in pprof's format, by default to _pc-profile.pb.gz_. Here *-e* names the one
	event that triggers samples. Its default is cycles, or cpu-clock on a machine
	without hardware counters.

*report* [_file_|_folder_]...
	Prints a saved report or profile, by default _pc-profile.pb.gz_. Given
	several, such as those of MPI ranks, it merges them. It also reads other
	tools' files in pprof's format, and takes *-i* _file_ and *--stdio* as perf does.

*report --job* [_id_ [_folder_]...]
	Merges the records that a batch job left on its nodes, and gives findings.
	Each run of a requeued job is printed by itself. The default _id_ is
	*SLURM_JOB_ID*, or else the job that *pcctl* runs in.

*diff* _a_ _b_
	Compares two reports or two profiles, each of which may be a folder of
	ranks. It says which changes are real, and which are within the noise.

*top* [*jobs*|*cgroups*|*cpus*]
	Shows the current rates of the watches' events. The last line of the screen
	lists the keys.

*watches*
	Lists the watches, and anything that each is failing to count.

*watches* *pause*|*resume* [_id_ | *--job* [_id_]]
	Root runs *pause* to free the hardware counters that watches, and sessions on
	CPUs and cgroups, hold, for a tool such as LIKWID or VTune. The watches keep
	their totals. The job is _id_, or else *SLURM_JOB_ID*, or else the one that
	*pcctl* runs in. A pause lasts until its job ends, or until *resume* is run for
	that job. If none of those three gives a job, *resume* ends every pause.

*export*
	Prints the watches' totals for Prometheus, writes them to a file, or serves
	them. Only monitors may run it. See *EXPORTING*.

*jobs* [_id_] [_folder_]...
	Lists the records of finished batch jobs that you may read. A _folder_
	replaces the one that pcd names, as for another node's records or a shared
	file system.

*job* *begin*|*end* _id_
	Root runs these from a batch system's Prolog and Epilog. *begin* records who
	owns the job, and *end* prints the job's totals and writes its record.

*job sweep*
	Writes the records that had to wait for pcd, and removes those that have
	expired.

# TARGETS

*-p*, *--pid* _pid_[,_pid_...]
	Count those processes, with all their threads, and the children that they
	start from now on.

*--tree*
	With *-p*, also count the descendants that are already running.

*-t*, *--tid* _tid_
	Count one thread.

*-u*, *--uid* _user_
	With *stat*, count the processes that this user has now, as *-p* would.

*-G*, *--cgroup* _path_
	Count a cgroup and those beneath it. Give a full path, or one relative to
	the cgroup v2 root.

*--job* [_id_]
	Count a batch job. The default is the job in which *pcctl* runs.

*-C*, *--cpu* _list_, *-a*, *--all-cpus*
	Count a list of CPUs, such as 0-3,8, or the whole machine. Only monitors may
	do this. Beside *-C*, *-G* or *-u*, *-a* changes nothing.

# OPTIONS

*pcctl* _verb_ *--help* lists the options that a verb takes.

*-e*, *--event* _events_
	Count these events, which are spelled as for perf, in any letter case. The
	events of a group, such as {instructions,cycles}, are counted at the same
	moments. The suffix :u, :k or :uk chooses user mode, kernel mode or both.
	perf's other modifiers are accepted where they cannot change the count, and
	name= labels an event, as in page-faults/name=faults/. *stat* also has
	*duration_time*, *user_time* and *system_time*.

*--skip-missing*
	If some events of the list cannot be counted here, count the rest.

*-M*, *--metric* _metrics_
	Add values that are worked out from events. The families are topdown,
	topdown2, cpu, ipc, flops, memory, energy, cache, branch, stalls and tlb.
	*pcctl events metric* lists their metrics.

	Define your own as in 'rate [1/s] = page-faults / elapsed', where the unit is
	optional. A formula may have numbers, events, other metrics, *elapsed* in
	seconds, the four arithmetic operators, *min*(), *max*(), comparisons, and
	_a_ *if* _condition_ *else* _b_. Put spaces around a minus.

*-I*, *--interval* _ms_
	Print a line with what was counted in each interval of that many
	milliseconds.

*-r*, *--repeat* _n_
	Run the command _n_ times, and print the mean and the standard deviation. A run
	that fails is the last one.

*-F*, *--frequency* _hz_
	Sample each thread this many times per second that it runs. The default is
	1000.

*-c*, *--count* _n_
	Instead, take a sample every _n_ events. Sampling ends if that gives more
	samples a second than the site allows.

*-g*, *--callers*
	Record callers, as *record* always does.

*--call-graph* *dwarf*[,_bytes_] | *fp*
	How *record* finds callers. The default, *dwarf*, unwinds a copy of the stack,
	and needs no special build. The copy has 32768 bytes if your quota has room
	for that, and may have up to 61440. *fp* is cheaper, and follows frame
	pointers.

*-q*, *--quiet*
	With *record*, do not say how many samples were taken.

*-o*, *--output* _file_
	Write the results to this file, or to a new file in this folder. *%r*, *%p*,
	*%h* and *%j* stand for the rank, the pid, the host and the job. A name that
	ends in _.json_ or _.csv_ sets the format. Ranks that are given one name each
	add _-rankN_ to it.

*--label* _text_
	Mark the results with this text, to tell the runs of a sweep apart.

*--regions* _list_
	Find the OpenMP parallel regions, MPI calls or Kokkos kernels of a program
	that marks no regions. The list has *openmp*, *mpi*, *kokkos*, *all* or
	*none*. For *analyze*, the default is *openmp*.

*--name* _name_
	Give the session a name, which you can use in place of its id.

*--reset*
	After this read, count from zero again.

*--per-thread*, *--per-cpu*
	Also show the values of each thread, or of each CPU. In a merge,
	*--per-thread* shows each rank. With *stat*, every thread and child process
	has a row, including those that start later or have exited. For *read* and
	*stop*, that holds only if *start* was given the option too.

*--flat*
	Sum regions by name, wherever they were called.

*--full*
	Show every value of every region, interval or comparison, and every row of a
	profile with its whole name.

*--filter* _pattern_
	Show only the regions whose names hold that text or match that glob. Of a
	profile, show only the stacks that have such a function.

*--fold* _percent_
	Leave out the regions under that share of the run. The default is 1.

*--fail-above* _percent_
	With *diff*, exit with 1 if _b_ is worse than _a_ by more than that.

*--json*, *--csv*
	Print JSON or CSV in place of a table.

*--html*
	With *report*, print one page for a browser, which needs no other file and
	no network.

*--folded*, *--svg*
	Print a profile's call stacks for flame-graph tools, or draw the flame graph.

*--lines*
	Show a profile by source line, with the text of each line. With *--html*, the
	page then also quotes source files that not everyone may read.

*--libraries*
	Show a profile by program and library.

*--no-inline*
	Count a profile's inlined functions as part of their callers.

*--sample-index* _type_
	With *report* and *diff*, choose among the sample types of another tool's
	profile, by name or by a number from 0.

*--all*
	With *events*, also list the events that you cannot count, and say why.

*--sort* _column_
	Sort regions by *time*, *self*, *calls*, *imbalance*, *name*, an event or a
	metric, or give *none*. With *top*, sort the rows by this column. For a
	profile, *dso* stands for *--libraries*, and *srcline* for *--lines*.

*-b*, *--batch*
	With *top*, print one plain table after another.

*-n*, *--iterations* _n_
	With *top*, stop after _n_ intervals.

*--user* _user_
	With *job begin*, name the job's owner. The default is *SLURM_JOB_UID*.

# PERF'S OPTIONS

*stat* takes these as *perf stat* does. It refuses those that it cannot honour,
and says what to do instead. _perf.md_ in the manual lists what differs.

*-x*, *--field-separator* _separator_; *-j*, *--json-output*
	Print perf's fields, or perf's JSON, with a line for each count. An event that
	the machine lacks is <not supported>. A partial value is followed by a comment
	line, or in JSON has the keys *status* and *reason*.

*-d*, *--detailed*
	Add cache events and their miss rates. *-dd* and *-ddd* add more.

*--topdown*, *--td-level* _n_
	The same as *-M topdown*, or at level 2 as *-M topdown2*.

*-D*, *--delay* _ms_
	Leave out the first milliseconds.

*--timeout* _ms_, *--interval-count* _n_
	Stop after that long, or after _n_ intervals of *-I*. The command gets SIGTERM,
	and to die of that is no failure.

*-A*, *--no-aggr*
	The same as *--per-cpu*.

*--append*
	Add to the file of *-o*.

*--log-fd* _n_
	Print to this descriptor, in place of stderr.

# EXPORTING

These are the options of *export*. _prometheus.md_ in the manual lists the
metrics and their labels.

*--watch* _name_[,_name_...]
	Export only these watches. The option may be repeated. A client can narrow
	the choice further, as in _/metrics?watch=jobs_.

*-o*, *--output* _file_
	Replace this file in one step, for node_exporter's textfile collector. A new
	file is readable by everyone, and an existing one keeps its mode and group.

*--listen* _address_:_port_
	Serve /metrics over HTTP, compressed with gzip if the client accepts that.
	Without *--tls-client-ca* or *--token-file*, anyone who can connect is served.
	A URL such as _http://127.0.0.1:9477_ will do for the address.

*--tls-cert* _file_, *--tls-key* _file_
	Serve HTTPS with this certificate chain and key, in PEM format. By default
	the key is in the certificate's file. Renewed files need no restart.

*--tls-client-ca* _file_
	Admit only clients that have a certificate from an authority in this file.

*--token-file* _file_
	Admit only clients that send the line in this file as their bearer token.
	Quotes around it are ignored. This needs *--tls-cert*, unless the address is a
	loopback address.

# STATUSES

Every value has a status, which says how far you can trust it.

*exact*
	The event was counted all the time.

*estimated*
	The event was counted for part of the time, and the value is scaled up. A
	95% confidence interval is given where possible.

*partial*
	Something is known to be missing from the value. A footnote says what.

*not-counted*
	There is no value. A footnote says why.

# ENVIRONMENT

*PC_SOCKET*
	The daemon's socket. The default is _/run/pcd/pcd.sock_.

*PC_EVENTS*, *PC_METRICS*
	The events and the metrics to count when you give no *-e* or *-M*. With
	*PC_EVENTS=none*, regions keep only their calls and wall time.

# FILES

_~/.config/pcd/metrics.conf_
	Has your own metrics, with one definition on each line. *XDG_CONFIG_HOME*
	takes the place of _~/.config_ if it is set.

_/usr/lib/pcd/_
	Has the helper programs that run *top*, *export*, *record*, *analyze*, *diff*,
	and *report* of a profile. *pcctl* finds this folder relative to its own.

# EXIT STATUS

*pcctl* exits with 0 for success, 1 for a failure and 2 for bad usage. *diff* exits
with 1 only for *--fail-above*, and with 2 for any failure.

*stat*, *analyze*, *record* and *run* pass on the command's status instead, or 128
plus the number of the signal that killed it. Like *env*(1), they exit with 125 if
they fail themselves, 126 if the command cannot be run, and 127 if it is not
found.

# EXAMPLES

Show a program's instructions per cycle:

```
pcctl stat -M ipc -- ./solver
```

Find what slows an MPI program:

```
mpirun pcctl analyze -o run/ -- ./solver; pcctl report run/
```

Count everything that the shell runs between two moments:

```
pcctl start; make; pcctl stop
```

# SEE ALSO

*pcclient*(3), *pcd*(8), and the manual in _/usr/share/doc/pcd_, which begins
with _tutorial.md_. Batch jobs are in _jobs.md_, and pauses in _pausing.md_.
