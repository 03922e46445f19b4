pcclient(3)

# NAME

pcclient - count regions of a program through the pcd daemon

# SYNOPSIS

```
#include <pcclient.h>

cc program.c $(pkg-config --cflags --libs pcclient)
```

# DESCRIPTION

The library needs no set-up call and no privilege. It starts no thread, installs
no signal handler and never exits. Any thread may call any function, but only one
at a time may use a given handle. The header describes each call in full.

## Regions

```
int pc_region_begin(const char *name);
int pc_region_end(const char *name);
int pc_phase_begin(const char *name);
int pc_phase_end(const char *name);
```

A region counts the calling thread, and a phase every thread of the process. They
nest, and calls are summed by path. *pcctl stat* prints them; otherwise they go to
a file at exit. If the program is killed, *pcctl read* has them.

```
int pc_task_new(struct pc_task **ret);
int pc_task_switch(struct pc_task *task);
void pc_task_free(struct pc_task *task);
```

For runtimes with user-level threads: each task has regions of its own.

## Counter sets

```
int pc_set_open(const char *events, enum pc_scope scope,
                struct pc_set **ret);
int pc_set_start(struct pc_set *set);
int pc_set_reset(struct pc_set *set);
int pc_set_read(struct pc_set *set, const struct pc_reading **ret);
int pc_set_stop(struct pc_set *set, const struct pc_reading **ret);
int pc_set_accumulate(struct pc_set *set, struct pc_reading **total);
void pc_set_close(struct pc_set *set);
```

A set counts this thread or this process. Its reading lasts until its next use.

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

The daemon counts a session, on any target of *pcctl*(1). Free its readings.

## Readings

```
size_t pc_reading_size(const struct pc_reading *reading);
const struct pc_value *pc_reading_value(const struct pc_reading *reading,
                                        size_t index);
uint64_t pc_reading_elapsed_ns(const struct pc_reading *reading);
void pc_reading_free(struct pc_reading *reading);
```

Look at a value's _status_ before its _count_.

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

Regions and sets count one of these as the event app::_name_.

## Profiles

```
int pc_profile_start(const struct pc_profile_options *options,
                     struct pc_profile **ret);
int pc_profile_flush(struct pc_profile *profile);
int pc_profile_stop(struct pc_profile *profile);
void pc_profile_free(struct pc_profile *profile);
```

A profile samples all threads and later children, with no signal. Flush and stop
write it in pprof's format, for *pcctl report*.

# RETURN VALUE

```
const char *pc_last_error(void);
```

A function that returns int gives 0 or a negative errno. This thread's last
failure is then a sentence, with its remedy.

[[ *ENOENT*
:[ unknown event
|  *EOPNOTSUPP*
:  this machine cannot count it
|  *EACCES*
:  you may not count it
|  *EDQUOT*
:  over your quota
|  *ECONNREFUSED*
:  no daemon
|  *ESRCH*
:  no such process, cgroup or session
|  *EINVAL*
:  a malformed argument

# ENVIRONMENT

*PC_SOCKET*, *PC_EVENTS*, *PC_METRICS*
	As for *pcctl*(1).

*PC_OUTPUT*
	The file or folder for the report of the program's regions.

# SEE ALSO

*pcctl*(1), and _library.md_ in _/usr/share/doc/pcd_.
