pcd(8)

# NAME

pcd - count CPU events on behalf of a machine's users

# SYNOPSIS

*pcd* [*--config* _file_] [*--socket* _path_] [*--user* _name_] [*--check-config*]

# DESCRIPTION

*pcd* opens performance counters for plain users, at any perf_event_paranoid,
after checking that the work is their own. It starts as root, stays in the
foreground, and gives up all but one capability. It never listens on the network.
Started by a plain user, it serves that user alone, with what the kernel allows.

Under its systemd units, sessions survive a restart, an upgrade and a crash.
Stopping the service ends them.

# OPTIONS

*--config* _file_
	Read this in place of _/etc/pcd/pcd.conf_, which need not exist.

*--socket* _path_
	Listen here in place of _/run/pcd/pcd.sock_, unless systemd passes a socket.

*--user* _name_
	Run as this user after start-up. The default is pcd, else nobody.

*--check-config*
	Check the configuration and exit.

*--private*
	Serve only this user, quietly, until the parent exits. *pcctl*(1) does this
	where no daemon runs.

*--help*, *--version*
	Print that and exit.

# SIGNALS

*SIGHUP*
	Read the configuration again. A bad file leaves the old one in force.

*SIGTERM*, *SIGINT*
	Save the state, if under systemd, and exit.

# FILES

_/run/pcd/jobs/_
	The owner of each batch job, as *pcctl job begin* wrote it.

_/etc/pcd/presets.conf_
	The site's own names for events; see *pcd.conf*(5).

_/usr/share/pcd/_
	A sample configuration, Slurm scripts, Prometheus rules, a dashboard, and
	copies of the built-in presets.

# SEE ALSO

*pcctl*(1), *pcd.conf*(5), and _security.md_ in _/usr/share/doc/pcd_.
