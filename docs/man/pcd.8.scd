pcd(8)

# NAME

pcd - count CPU events on behalf of a machine's users

# SYNOPSIS

*pcd* [*--config* _file_] [*--socket* _path_] [*--user* _name_] [*--check-config*]

*pcd* *--reload* [*--socket* _path_]

# DESCRIPTION

*pcd* opens performance counters for plain users, at any perf_event_paranoid,
after it has checked that the work to be counted is their own. Users reach it
through *pcctl*(1) and *pcclient*(3). To start it, and check that it answers:

```
systemctl enable --now pcd
pcctl info
```

*pcd* starts as root, and stays in the foreground. It then switches to another
user, and only one of its processes keeps the capability that opening
counters needs. It never listens on the network.

If a plain user starts *pcd*, it serves only that user, and can count only what
the kernel allows that user.

Under its systemd units, counts in progress survive a restart, an upgrade and a
crash. Stopping the service ends them.

# OPTIONS

*--config* _file_
	Read this configuration file, and the files in _file_.d whose names end in
	.conf. The default is _/etc/pcd/pcd.conf_, which need not exist.

*--socket* _path_
	Listen on this socket, unless systemd passes one. The default is
	_/run/pcd/pcd.sock_.

*--user* _name_
	Run as this user after start-up. The default is pcd, or nobody if there is
	no such user.

*--check-config*
	Check the configuration and the site's presets, print every setting, and
	exit. Warn of each event that a watch will leave out on this machine.

*--reload*
	Make the running daemon read its configuration again, and wait until it has.
	Print its warnings, for example that a changed key needs a restart.
	If the new configuration is not in force, say why, and exit with status 1.
	*systemctl reload pcd* runs this.

*--private*
	Serve only the current user, quietly, until the parent process exits.
	*pcctl*(1) starts a daemon in this way when none is running.

*--help*, *--version*
	Print the usage or the version, and exit.

# SIGNALS

*SIGHUP*
	Read the configuration and the site's presets again. If they have a mistake,
	the old ones stay in force, and only the log says so.

*SIGTERM*, *SIGINT*
	Exit. Under systemd, first save the counts for the next start.

# FILES

_/run/pcd/jobs/_
	Has a file for each batch job, in which *pcctl job begin* has recorded the
	job's owner.

_/etc/pcd/pcd.conf_, _/etc/pcd/pcd.conf.d/_
	Hold the configuration. See *pcd.conf*(5).

_/etc/pcd/presets.conf_
	Defines the site's own names for events. See *pcd.conf*(5).

_/usr/share/pcd/_
	Has a sample configuration, Slurm scripts, Prometheus rules, a Grafana
	dashboard, and copies of the built-in definitions of event names.

# SEE ALSO

*pcctl*(1), *pcd.conf*(5), and _administrators.md_ and _security.md_ in
_/usr/share/doc/pcd_.
