pcd.conf(5)

# NAME

pcd.conf - configuration of the performance counter daemon

# DESCRIPTION

_/etc/pcd/pcd.conf_ is an INI file that sets the rights and quotas of *pcd*(8)'s
users, and what it counts all the time. The file need not exist. This example
counts every Slurm job, and lets users read the counts of their own jobs:

```
[access]
own_cgroups = yes

[watch jobs]
cgroups = system.slice/*slurmstepd.scope/{job_*,s?????????????}
events = {instructions,cycles},task-clock
```

Check the file with *pcd --check-config*, and apply it with *systemctl reload
pcd*. _/usr/share/pcd/pcd.conf_ is a sample that shows every default.

Keys may be in any letter case, and a comment starts with ; or #. An empty value
keeps the default, except that it makes a list of groups empty. Separate the
items of a list with commas, and put a name that has spaces in quotes, as in
*monitors = "domain users", ops*.

The files in _/etc/pcd/pcd.conf.d/_ whose names end in .conf are read next, in
the order of their names. A later file replaces a single value, adds to a list,
and may add watches. To replace a list, give its key an empty value first.

# [access]

*monitors* = _groups_
	The members of these groups may count any process, cgroup or CPU, and may
	read every watch. So they can see every user's activity. Root always may.

*own_cgroups* = yes|no
	Whether users may count their own batch jobs, and the cgroups that are
	delegated to them. That includes any setuid programs that run there.

*kernel_mode* = _groups_
	The members of these groups may count hardware events in kernel mode.

*bandwidth*, *energy* = no|exclusive|_groups_
	Who may count the memory traffic, and the energy, of the sockets that their
	own processes run on. Those values include everyone's work on the socket.
	*exclusive* serves a batch job for as long as it has whole sockets to itself,
	and groups may follow that word. A user who is not a monitor gets energy only
	for a second or more at a time.

*sampling* = yes|no
	Whether users may take profiles of their own processes.

*stack_copies* = yes|no
	Whether a sample may copy the registers and the stack, so that callers are
	found without frame pointers.

*fast_reads* = yes|no
	Whether a thread may read its own counters without asking the daemon. On
	x86-64, it can then also read the other counters of its CPU, as it could at
	perf_event_paranoid=2.

*forward* = _groups_
	The members of these groups may use *pcctl run*, so that perf, PAPI and other
	tools can count their own tasks in user mode.

*forward_sampling* = _groups_
	The members of these groups may use it to sample too. That is about the same
	as perf_event_paranoid=2 for them.

# [limits]

*connections*, *sessions*, *descriptors*, *memory*
	How much of each a user other than root may hold at once. A session is a
	list of events that the daemon counts for a user. An amount of memory may
	end in K, M or G.

*profiles*
	How many profiles a user other than root may be taking at once.

*samples_per_second*
	The highest rate at which a profile may sample each thread.

*requests_per_second*
	A user who sends requests faster than this is slowed down.

*retention*
	How long totals stay readable after the process or cgroup has gone. The unit
	is s, m, h or d.

*shared_counters*
	How many hardware counters may be used at once to count CPUs and cgroups. By
	default there is no limit. Those events then take turns with the events of
	users' threads whenever both do not fit.

# [events]

*presets* = _file_
	The file that defines the site's own presets, which are portable names for
	events. The default is _/etc/pcd/presets.conf_. A reload reads it again.

	The heading of each section in that file says which CPUs it applies to. It is
	*any*, or a list of pcd's CPU models, CPU identities such as amd-1a-50, and
	libpfm4's models. An entry is a sum such as _name_ = _a_ + 2 \* _b_ - _c_,
	or _name_ = *none* to withdraw a preset. In the section *[models]*, an entry
	adds identities to a model. _/usr/share/pcd/_ has the built-in presets and
	models.

*metrics* = _file_
	The file that defines the site's own metrics. The default is
	_/etc/pcd/metrics.conf_. A reload reads it again. Each line is _name_ =
	_formula_, as for *pcctl stat -M*, and the sections are as for presets.

*cgroup_method* = auto|perf_event
	How cgroups are counted. With *auto*, the default, pcd uses BPF where it can.
	*perf_event* forbids loading BPF. A change takes a restart of pcd.

# [jobs]

*cgroups* = _patterns_
	Which cgroups are batch jobs. The text that matches the star in the last part
	of a pattern is the job's id. The default also matches the SLUIDs by which
	Slurm 26.05 names those cgroups.

*records* = _folder_|no
	The full path of the folder in which *pcctl job end* leaves a record of each
	job. Only root may be able to write to it. The default is _/var/lib/pcd/jobs_.
	For a pcd on another socket than the default, it is _job-records_ beside that.
	A change takes a restart of pcd.

*record_retention*
	How long a record is kept, up to 365d. The default is 90d. The unit is
	required, and is s, m, h or d. A capital M is refused, since it could be meant
	as months.

# [watch NAME]

A watch counts cgroups or CPUs all the time, for *pcctl top* and *pcctl export*.
It needs either *cgroups* or *cpus*.

*cgroups* = _patterns_
	Globs that match one level of the path at a time, separated by commas. Each
	matching cgroup is counted from the moment that it appears.

*cpus* = all|_list_
	Each of these CPUs is counted separately.

*events* = _events_
	The events to count, as for *pcctl stat -e*. Those that the machine cannot
	count are left out, and reported. A misspelt generic event or preset is an
	error.

*metrics* = _names_
	Built-in metrics, or the site's own. The watch also counts their events.

*export_finished* = _time_|no
	How long a removed cgroup is still exported. The default is *retention*, which
	is also the most. A watch on *cpus* does not take this key.

# SEE ALSO

*pcctl*(1), *pcd*(8), and _configuration.md_, _jobs.md_ and _monitoring.md_ in
_/usr/share/doc/pcd_.
