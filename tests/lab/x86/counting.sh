# shellcheck shell=dash
# A plain user counts work of known size in every way that there is. Four counters cannot hold
# branches beside a sum of FLOPs, so each case runs twice, into CASE.basic and CASE.flops.

flops=fp-ops papi_flops=PAPI_FP_OPS
case $LAB_MODEL in
broadwell | skylake) flops=dp-ops papi_flops=PAPI_DP_OPS native=r10c7 branches=0xc4 ;;
sierra) native=r01c8 branches=0xc4 ;;
alderlake | raptorlake) native=cpu_core/config=0x10c7/ branches=0xc4 ;;
zen*) native=r0f03 branches=0xc2 ;;
*) native=r10c7 branches=0xc4 ;;
esac
rounds=1000000

# CPU 0 is a P-core where there are two kinds, and only those count FLOPs.
user() {
	as_user taskset -c 0 "$@"
}

# for_both CASE FUNCTION STEP...: FUNCTION takes a file, a list of events, PAPI's names for them,
# and the steps.
for_both() {
	local name="$1" measure="$2"
	shift 2
	$measure "$name.basic" instructions,branches PAPI_TOT_INS,PAPI_BR_INS "$@"
	$measure "$name.flops" $flops $papi_flops "$@"
}

# A failure is noted, and the later cases still run.
attempt() {
	"$@" || echo "exit status $? from: $*" >>failures
}

by_stat() {
	local file="$1" events="$2"
	shift 3
	attempt user pcctl stat -e "$events" --json -o "$file" -- "$@"
}

by_regions() {
	local file="$1" events="$2"
	shift 3
	attempt user env PC_EVENTS="$events" PC_OUTPUT="$file" marked "$@"
}

by_set() {
	local file="$1" events="$2"
	shift 3
	attempt user env PC_EVENTS="$events" marked "$@" >"$file"
}

# The set counts after the steps given.
by_papi_set() {
	local file="$1" events="$3"
	shift 3
	attempt user papi-marked "$@" start-set "$events" flops $rounds stop-set >"$file"
}

by_papi_regions() {
	local file="$1" events="$3"
	shift 3
	attempt user env PAPI_EVENTS="$events" PAPI_OUTPUT_DIRECTORY="/tmp/$file" papi-marked "$@"
	attempt cp "/tmp/$file"/papi_hl_output/* "$file"
}

# The first of two threads that wait is counted alone.
by_thread() {
	local file="$1" events="$2"
	rm -f /tmp/ready /tmp/go
	user work threads 2 ready /tmp/ready await /tmp/go flops $rounds &
	await /tmp/ready
	until [ "$(wc -l </tmp/ready)" = 2 ]; do sleep 0.01; done
	attempt user pcctl start -t "$(head -n 1 /tmp/ready)" -e "$events" >/dev/null
	touch /tmp/go
	wait $!
	attempt user pcctl stop --json >"$file"
}

allow_rdpmc() {
	for switch in /sys/bus/event_source/devices/cpu*/rdpmc; do
		echo "$1" >"$switch"
	done
}

cat /proc/sys/kernel/perf_event_paranoid >paranoid
refused perf.txt user perf stat -e instructions:u true
start_pcd

for_both start-up by_stat work flops 1
for_both command by_stat work flops $((1 + rounds))
for_both family by_stat work flops $rounds threads 3 flops $rounds 'done' child flops $rounds
for_both thread by_thread

# The threads sleep first, so that pcd has found them before they do their work.
attempt user pcctl stat --per-thread -e instructions --json -o per-thread -- \
	work flops $rounds threads 2 switches 400 flops $rounds switches 5 flops $rounds
for_both stat-regions by_stat marked begin a flops $rounds end a

nested="repeat 10 begin outer flops 40000 begin inner flops 60000 end inner end outer
	begin a flops 10000 end a begin b flops 20000 end b"
threaded="begin main threads 3 begin each flops 500000 switches 20 flops 500000 end each done end main"
forked="begin parent flops $rounds child begin child flops $rounds end child done end parent"
# shellcheck disable=SC2086
for way in rdpmc read; do
	allow_rdpmc "$([ $way = rdpmc ] && echo 1 || echo 0)"
	for_both $way-nested by_regions $nested
	for_both $way-threads by_regions $threaded
	for_both $way-fork by_regions $forked
	for_both $way-set by_set flops 1000 start-set thread flops $rounds threads 1 flops $rounds 'done' stop-set

	magnify 500000000
	for_both $way-wrap by_regions begin all repeat 100 begin part flops 10000 end part 'done' end all
	by_regions $way-wrap.native $native - begin all repeat 100 begin part flops 10000 end part 'done' end all
	reset_events
done

# Any system call kills the program, so these cannot have fallen back on read(). A hybrid CPU does
# need read() after a switch, for the kind of core that the thread is not on.
allow_rdpmc 1
calls=all
[ ! -d /sys/bus/event_source/devices/cpu_atom ] || calls=but-read
seccomp="marked begin first end first forbid-calls $calls begin a flops $rounds end a _exit 0"
# shellcheck disable=SC2086
{
	by_stat seccomp.basic instructions,branches - $seccomp
	by_stat seccomp.native $native - $seccomp
}

# The reads of a thousand regions are counted. The last list has software events too.
pairs="begin a end a print-reads repeat 1000 begin a flops 100 end a done print-reads"
# shellcheck disable=SC2086
{
	by_regions fast.flops $flops - $pairs >fast.flops.reads
	by_regions fast.mixed instructions,task-clock,page-faults,cs - $pairs >fast.mixed.reads
}
attempt as_user taskset -c $(($(nproc) - 1)) env PC_EVENTS=instructions,$flops marked \
	start-set thread flops 100 stop-set >last-cpu-set
by_regions empty instructions,cycles - repeat 20 every-spelling
by_regions moving instructions,branches - repeat 10 begin all cpu $(($(nproc) - 1)) \
	begin last flops 10000 end last cpu 0 begin first flops 10000 end first end all

magnify 500000000
for_both wrap by_stat work flops $rounds
reset_events

for_both process-set by_set start-set process flops $rounds threads 2 flops $rounds 'done' stop-set
for_both phase by_regions flops 1000 begin-phase all flops $rounds threads 2 flops $rounds 'done' end-phase all

for_both papi-set by_papi_set
for_both papi-threads by_papi_set start-set PAPI_TOT_CYC stop-set threads 2
for_both papi-fork by_papi_set start-set PAPI_TOT_CYC stop-set child
for_both papi-regions by_papi_regions repeat 4 begin a flops 250000 end a

# Turns need time.
[ $flops = fp-ops ] || by_stat whole-sum fp-ops - work flops $((30 * rounds))

# The last CPU is an E-core where there are two kinds.
last_cpu=$(($(nproc) - 1))
for_both moved by_stat work flops $rounds exec taskset -c $last_cpu work flops $rounds

# The limit leaves out the checks of caches, which are slow, and which nothing here could pass.
validate() {
	(ulimit -v 200000 && user pcctl validate --json >"$1") || echo $? >"$1.status"
}
validate right
set_rate $branches 450000
validate wrong
