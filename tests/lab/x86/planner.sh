# shellcheck shell=dash
# Users beside monitoring. Work runs on CPU 0, which is a P-core where there are two kinds.

work_in_memory
taskset -p 1 $$ >/dev/null

# count FILE OPTION... -- COMMAND...
count() {
	local file="$1"
	shift
	as_user pcctl stat --json -o "$file" "$@"
}

mkdir /sys/fs/cgroup/elsewhere
start_pcd '[watch node]' 'cpus = all' 'events = {instructions,cycles}'
count warm -e fp-ops -- marked begin a end a
as_user pcctl info --json >info

count command -e PAPI_FP_OPS -- work flops 30000000
count both -M gflops -- marked begin a flops 30000000 end a
PC_EVENTS=PAPI_FP_OPS,PAPI_TOT_CYC,PAPI_TOT_INS PC_OUTPUT=regions as_user marked \
	repeat 600 begin a flops 50000 end a begin idle loop 10000 end idle
count families -M ipc,cache,branch,stalls,tlb -- work loop 60000000
count few-turns -M ipc,cache,branch,stalls,tlb -e r1c5,r2c5,r3c5,r4c5,r5c5,r6c5 -- work loop 3000000
kill "$PCD"
wait

start_pcd
pcctl start -a -e l2-misses,dtlb-misses,loads,stores --name caches >/dev/null
count cache -e itlb-misses,loads -- work loop 40000000
pcctl stop caches >/dev/null

# A group that takes each general counter of CPU 0.
pmu=$(jq -r '[.pmus[] | select(.core)] | max_by(.counters.general).name' info)
every=$(jq -r '[.pmus[].counters.general] | [range(max) | "'"$pmu"'/config=0x\(.)c5/"] | "{\(join(","))}"' info)

pcctl start -a -e "$every" --name full >/dev/null
# A command can spend its first turn waiting to start, so there are several.
for try in 1 2 3 4; do
	count brief$try -e branches -- work loop 1000000
	sleep 0.05
done
as_user pcctl record -e branches -o /tmp/profile -- work loop 50000000
pcctl report --json /tmp/profile >profile

# A set that has stopped costs monitoring nothing, and gets its turns again once it is started.
PC_EVENTS=branches as_user marked start-set thread stop-set ready /tmp/stopped await /tmp/again \
	start-set thread loop 150000000 stop-set >sets &
await /tmp/stopped
sleep 0.5
pcctl read full --reset >/dev/null
sleep 0.1
pcctl read full --json >beside-stopped
touch /tmp/again
wait $!

# Neither do regions that an exec has ended.
PC_EVENTS=branches as_user marked begin a end a exec work ready /tmp/execed await /tmp/end &
await /tmp/execed
pcctl read full --reset >/dev/null
sleep 0.1
pcctl stop full --json >beside-execed
touch /tmp/end
wait $!

# pcd takes this thread to be in the cgroup where it began, so only the backstop can help it.
pcctl start -G elsewhere -e "$every" --name full >/dev/null
as_user pcctl stat --json -o moved -e branches -- marked begin first end first ready /tmp/pid await /tmp/moved \
	begin a loop 200000000 end a &
await /tmp/pid
cat /tmp/pid >/sys/fs/cgroup/elsewhere/cgroup.procs
touch /tmp/moved
wait $!
pcctl stop full --json >elsewhere

# Samplers beside sessions. One of branches takes a general counter on every model.
record='pcctl record -q -c 500000 --call-graph fp'
rounds=50000000
# filling SPARE: branches, and other events until only that many general counters are left.
filling() {
	jq -r '[.pmus[].counters.general | values] | ["branches", (range(min - 1 - '"$1"') | "r\(.)c5")] | join(",")' info
}
full=$(filling 0)

# shellcheck disable=SC2086
{
	as_user $record -e branches -o outer.prof -- pcctl stat --json -o outer -e "$full" -- work loop $rounds
	count inner -e "$full" -- $record -e branches -o inner.prof -- work loop $rounds
	as_user $record -e instructions -o fixed.prof -- pcctl stat --json -o fixed -e "$full" -- work loop 10000000
	as_user $record -e branches -o whole.prof -- pcctl stat --json -o whole -e "$every" -- work loop $rounds 2>whole.said
	rank="$record -e branches -o rank%p.prof -- work loop 10000000"
	count ranks -e "$(filling 1)" -- sh -c "$rank & $rank; wait"

	# One process is counted, and has a child from before. First that child is sampled, and then it.
	as_user sh -c 'work ready /tmp/child await /tmp/over & exec work ready /tmp/parent \
		await /tmp/go1 loop 10000000 ready /tmp/did1 await /tmp/go2 loop 50000000 ready /tmp/did2 \
		await /tmp/go3 loop 10000000 ready /tmp/did3 await /tmp/over' &
	await /tmp/child
	await /tmp/parent
	step='touch /tmp/go$0; until [ -e /tmp/did$0 ]; do sleep 0.01; done'
	as_user pcctl start -p "$(cat /tmp/parent)" -e "$full" --name joined >/dev/null
	as_user $record -e branches -o child.prof -p "$(cat /tmp/child)" -- sh -c "$step" 1
	as_user pcctl read joined --reset --json >beside-child
	as_user $record -e branches -o joined.prof -p "$(cat /tmp/parent)" -- sh -c "$step" 2
	as_user pcctl read joined --reset --json >joined
	sh -c "$step" 3
	as_user pcctl stop joined --json >left
	touch /tmp/over
	wait $!

	# Monitoring leaves one counter, which is enough for the session or for the sampler.
	pcctl start -a -e "{${every#*,}" --name nearly-full >/dev/null
	as_user $record -e branches -o summed.prof -- pcctl stat --json -o summed -e branches -- work loop $rounds
	pcctl stop nearly-full --json >beside-summed
}
for name in outer inner fixed whole joined summed; do
	pcctl report --json $name.prof >$name.report
done

if [ "$pmu" = cpu_core ]; then
	PC_EVENTS=fp-ops,instructions PC_OUTPUT=on-e as_user taskset 2 marked begin a flops 1000000 end a
	count on-both -e fp-ops,instructions -- sh -c 'work flops 1000000; taskset 2 work flops 1000000'
	as_user taskset 2 pcctl validate --json >checks || true
	count sums -e l2-misses,itlb-misses,dtlb-misses,loads -- sh -c 'work loop 1000000; taskset 2 work loop 1000000'
	as_user pcctl record -o /tmp/profile -- sh -c 'work loop 10000000 & taskset 2 work loop 10000000; wait'
	pcctl report --json /tmp/profile >on-both.report
	as_user pcctl record -e itlb-misses -o /tmp/profile -- taskset 2 work loop 10000000
fi
