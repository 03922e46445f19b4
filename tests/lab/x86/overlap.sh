# shellcheck shell=dash
# "pcctl stat" beside a program's own regions, with a list that fits the counters only once.

work_in_memory
taskset -p 1 $$ >/dev/null

# count FILE COMMAND...
count() {
	local file="$1"
	shift
	as_user pcctl stat -e "$events" --json -o "$file" -- "$@"
}

# A client may exit before the daemon has closed its connection, so this waits until only the
# listening socket is left. A connection that is never closed is counted.
descriptors() {
	for _ in $(seq 100); do
		[ "$(grep -c 'pcd\.sock$' /proc/net/unix)" = 1 ] && break
		sleep 0.01
	done
	find "/proc/$PCD/fd" -type l | wc -l
}

case $LAB_MODEL in
broadwell | skylake) events=dp-ops ;;
zen*) events=fp-ops,branches ;;
alderlake | raptorlake) events=fp-ops,branches ;;
sierra) events=fp-ops,branches,branch-misses,loads,stores ;;
*) events=fp-ops ;;
esac

start_pcd
count warm marked begin a end a
descriptors >before

count short marked begin a flops 1000000 end a
count team marked threads 4 begin a flops 5000000 end a
count workers marked begin a flops 5000000 threads 3 flops 10000000 'done' end a
count family sh -c 'work flops 5000000; marked begin a child flops 10000000 done flops 5000000 end a
	marked begin b flops 5000000 end b exec work flops 10000000'
count phases marked begin-phase p begin a flops 10000000 end a flops 10000000 end-phase p
PAPI_EVENTS=$events count paused papi-marked begin a flops 5000000 end a stop loop 20000000 flops 5000000 \
	begin a flops 5000000 end a
count killed marked begin a flops 5000000 end a flops 5000000 raise 9 || true
events=$events,dtlb-misses,loads,stores,l2-misses,branch-misses count in-turns \
	marked threads 3 repeat 400 begin a flops 25000 end a switches 4
# shellcheck disable=SC2016
as_user sh -c 'pcctl start -e "$0"; PC_EVENTS=$0 PC_OUTPUT=in-shell marked begin a flops 5000000 end a
	work flops 5000000; pcctl stop --json >shell' "$events" >/dev/null 2>&1

# One event fits twice, until monitoring takes all but one counter.
pcctl info --json >info
crowd=$(jq -r '[.pmus[].counters.general | values] | [range(min - 1) | "r\(.)c5"] | join(",")' info)
events=branches count joined marked begin first end first ready /tmp/begun await /tmp/go begin a loop 20000000 end a &
await /tmp/begun
pcctl start -a -e "$crowd" --name crowd >/dev/null
touch /tmp/go
wait $!
pcctl stop crowd >/dev/null

for id in $(pcctl list --json | jq '.sessions[].session'); do pcctl stop "$id" >/dev/null; done
descriptors >after
kill "$PCD"
wait

start_pcd '[access]' 'fast_reads = no'
count by-daemon marked begin a flops 5000000 end a
