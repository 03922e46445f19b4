pcd.conf(5)

# NAME

pcd.conf - configuration of the performance counter daemon

# DESCRIPTION

_/etc/pcd/pcd.conf_ is an INI file, and need not exist. Keys take any letter case,
and comments start with ; or #. An empty value keeps the default, except that it
empties a list of groups. _/usr/share/pcd/pcd.conf_ is a sample with every
default. Test a file with *pcd --check-config*, and apply it with *systemctl
reload pcd*.

# [access]

*monitors* = _groups_
	Who may count any process, cgroup or CPU, and read every watch. They see
	every user's activity. Root always may.

*own_cgroups* = yes|no
	Whether users may count their batch jobs and the cgroups delegated to them.
	That includes setuid programs run there.

*kernel_mode* = _groups_
	Who may count hardware events in kernel mode.

*sampling* = yes|no
	Whether users may take profiles of their own processes.

*fast_reads* = yes|no
	Whether threads read their own counters directly. On x86-64 they can then
	read the other counters of their CPU, as at perf_event_paranoid=2.

# [limits]

*connections*, *sessions*, *descriptors*, *memory*
	What each user but root may hold. Memory takes K, M or G.

*profiles*
	How many profiles each user but root may be taking at once.

*samples_per_second*
	The highest rate of a profile.

*requests_per_second*
	A user who asks more often is slowed.

*retention*
	How long totals stay readable after their target has gone, in s, m, h or d.

*shared_counters*
	The hardware counters that CPUs and cgroups may hold at once. By default
	there is no limit, and they take turns with users' threads where they must.

# [events]

*presets* = _file_
	The site's own names for events, by default _/etc/pcd/presets.conf_. It is
	read only as the daemon starts. A section is *any*, or names CPUs by pcd's
	model, by identity or by libpfm4's model. An entry is a sum such as
	_name_ = _a_ + 2 \* _b_ - _c_, or *none*. Under *[models]*, an entry adds
	identities to a model. _/usr/share/pcd/_ has the built-in presets and models.

# [jobs]

*cgroups* = _patterns_
	Which cgroups are batch jobs. The star in the last part is the job's id.

# [watch NAME]

A watch counts all the time, for *pcctl top* and *pcctl export*. It has either
*cgroups* or *cpus*.

*cgroups* = _patterns_
	Globs that match one level at a time, separated by commas. Each match is
	counted from when it appears.

*cpus* = all|_list_
	Each of these CPUs is counted.

*events* = _events_
	As for *pcctl -e*. What the machine cannot count is left out and reported.

# EXAMPLE

```
[access]
own_cgroups = yes

[watch jobs]
cgroups = system.slice/*slurmstepd.scope/job_*
events = {instructions,cycles},task-clock
```

# SEE ALSO

*pcctl*(1), *pcd*(8)
