pcclient(3)

# NAME

pcclient - count regions of a program through the pcd daemon

# SYNOPSIS

```
#include <pcclient.h>

cc program.c $(pkg-config --cflags --libs pcclient)
```

# DESCRIPTION

libpcclient counts events, such as instructions and page faults, in parts of a
program. The daemon *pcd*(8) opens the counters, so the program needs no
privilege. To count one part, give it a name, and run the program under *pcctl
stat*:

```
pc_region_begin("solve");
solve();
pc_region_end("solve");
```

The library needs no set-up call. It starts no thread, installs no signal handler
and never ends the program. Any thread may call any function, but only one thread
at a time may use a given set, session or profile. The header describes each call in full.

The program may close any descriptor, cancel its threads, and jump out of signal
handlers. A value that loses counts in that way is marked as partial.

## Regions

```
int pc_region_begin(const char *name);
int pc_region_end(const char *name);
int pc_phase_begin(const char *name);
int pc_phase_end(const char *name);
int pc_regions_report(char **ret);
const char *pc_region_handle(const char *name);
```

A _region_ counts the calling thread between a begin and the end of the same name.
A _phase_ does the same for every thread of the process. Both may nest. The calls
of a region that are nested in the same regions are added together.

*pc_region_handle*() returns a copy of a name that lasts for ever. A region that is
given such a _handle_ as its name compares no strings, and nor does one whose name
is a literal in the main program. If the name is invalid or memory is short, the
function returns the name itself.

*pcctl stat* prints the totals. A program that runs by itself saves them in a file
as it exits. If the program is killed, *pcctl read* can still print them.
*pc_regions_report*() gives the totals so far, as the JSON of such a file. Release
it with *free*(3). It fails with *-ENODATA* until a region has begun.

```
int pc_task_new(struct pc_task **ret);
int pc_task_switch(struct pc_task *task);
void pc_task_free(struct pc_task *task);
```

A runtime with user-level threads makes a _task_ for each, and reports every
switch. Each task then has regions of its own, which count only while it runs.

## Counter sets

```
int pc_set_open(const char *events, enum pc_scope scope,
                struct pc_set **ret);
int pc_set_open_metrics(const char *events, const char *metrics,
                        enum pc_scope scope, struct pc_set **ret);
int pc_set_start(struct pc_set *set);
int pc_set_reset(struct pc_set *set);
int pc_set_read(struct pc_set *set, const struct pc_reading **ret);
int pc_set_stop(struct pc_set *set, const struct pc_reading **ret);
int pc_set_accumulate(struct pc_set *set, struct pc_reading **total);
void pc_set_close(struct pc_set *set);
```

A _counter set_ is a list of events that your code starts, reads and stops. It
counts the calling thread or the whole process. The reading that a set returns
belongs to the set, and is valid until you next use that set.

## Sessions

```
int pc_session_start(const struct pc_session_options *options,
                     struct pc_session **ret);
int pc_session_find(const char *id_or_name, struct pc_session **ret);
uint64_t pc_session_id(const struct pc_session *session);
int pc_session_read(struct pc_session *session, struct pc_reading **ret);
int pc_session_reset(struct pc_session *session, struct pc_reading **ret);
int pc_session_stop(struct pc_session *session, struct pc_reading **ret);
void pc_session_free(struct pc_session *session);
```

A _session_ is counted by the daemon, and can count anything that *pcctl*(1) can,
such as another process. You must free each reading that a session returns.

## Readings

```
size_t pc_reading_size(const struct pc_reading *reading);
const struct pc_value *pc_reading_value(const struct pc_reading *reading,
                                        size_t index);
const struct pc_metric_value *
pc_reading_metric(const struct pc_reading *reading, size_t index);
uint64_t pc_reading_elapsed_ns(const struct pc_reading *reading);
void pc_reading_free(struct pc_reading *reading);
```

A _reading_ has one value for each event, in the order of the list. Check a value's
_status_ before you use its _count_, since the event may not have been counted.

It also has the metrics that its set or session was given, in a list as for *pcctl
stat -M*. A metric that has no value is NAN.

## Application counters

```
int pc_counter_publish(const char *name, struct pc_counter **ret);
int pc_counter_publish_variable(const char *name, const int64_t *variable,
                                struct pc_counter **ret);
int pc_counter_publish_callback(const char *name,
                                int64_t (*callback)(void *data),
                                void *data, struct pc_counter **ret);
void pc_counter_add(struct pc_counter *counter, int64_t amount);
void pc_counter_withdraw(struct pc_counter *counter);
```

These publish a number that the program itself keeps. Regions and counter sets can
then count it, as the event app::_name_.

## Profiles

```
int pc_profile_start(const struct pc_profile_options *options,
                     struct pc_profile **ret);
int pc_profile_flush(struct pc_profile *profile);
int pc_profile_stop(struct pc_profile *profile);
void pc_profile_free(struct pc_profile *profile);
```

A _profile_ shows which functions do the work. It samples all the threads of the
process, and the children that it starts later, and sends them no signal.
*pc_profile_flush*() and *pc_profile_stop*() write the profile to a file in
pprof's format, which *pcctl report* prints.

*pc_profile_start*() loads a module from the folder _pcclient/_ beside the
library, and returns *-ELIBACC* if it cannot.

# RETURN VALUE

```
const char *pc_last_error(void);
```

A function that returns int gives 0 or a negative errno. After a failure,
*pc_last_error*() returns a sentence that says what went wrong on this thread, and
what to do about it. These are the most common errors:

[[ *ENOENT*
:[ The event is unknown.
|  *EOPNOTSUPP*
:  This machine cannot count the event.
|  *EACCES*
:  You are not allowed to count it.
|  *EDQUOT*
:  You are over your quota.
|  *ECONNREFUSED*
:  No daemon is running.
|  *ETIMEDOUT*
:  The daemon does not answer.
|  *ESRCH*
:  There is no such process, cgroup or session.
|  *EINVAL*
:  An argument is malformed.

# ENVIRONMENT

*PC_SOCKET*, *PC_EVENTS*, *PC_METRICS*
	The daemon's socket, and the default events and metrics, as for *pcctl*(1).

*PC_OUTPUT*
	The file or folder in which the program saves the totals of its regions.

*PC_WARN_ON_FAILURE*
	If it is 1, regions and phases of the Python package print one line when they
	fail, and raise no exception.

# SEE ALSO

*pcctl*(1), and _library.md_ in _/usr/share/doc/pcd_.
