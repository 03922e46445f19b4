# shellcheck shell=dash
# Top-down shares from staged rates, as a plain user. Work runs on CPU 0, which is a P-core where
# there are two kinds.

work_in_memory
cp "$(command -v write-msr)" /tmp/bin
taskset -p 1 $$ >/dev/null
pmu=cpu_core
[ -d "/sys/bus/event_source/devices/$pmu" ] || pmu=cpu
events=/sys/bus/event_source/devices/$pmu/events

# count FILE OPTION... -- COMMAND...
count() {
	local file="$1"
	shift
	as_user pcctl stat --json -o "$file" "$@"
}

# with_smt COMMAND...
with_smt() {
	local status=0
	echo 1 >/tmp/active
	mount --bind /tmp/active /sys/devices/system/cpu/smt/active
	"$@" || status=$?
	umount /sys/devices/system/cpu/smt/active
	return $status
}

# topdown.bats has the shares that follow from these. vendor_events.conf names the events.
case $LAB_MODEL in
broadwell | skylake)
	stage 02c2=2400 010e=2800 019c=1600 023c=2000 400019c=300 c5=6 10401c3=2 40004a3=700
	if [ "$LAB_MODEL" = skylake ]; then
		stage 010d=100 04c2=200 140014a3=500 40a6=100 02a6=180 04a6=400
	else
		stage 100030d=100 3079=700 60006a3=500 08a2=100 10001b1=1300 20001b1=1000 30001b1=600 015e=150
	fi
	;;
icelake)
	set_topdown 77 25 51 102
	stage 100d=300 104010d=40 500019c=300 c5=6 10401c3=2 40004a3=700 140014a3=500 20040a6=100 \
		02a6=180 04a6=400 02c2=3000 010e=3500 3079=700 0156=500 1000156=300 0479=1000
	;;
sapphire | emerald | granite | alderlake | raptorlake)
	set_topdown 77 25 51 102 26 18 38 64
	stage 10ad=360
	[ $pmu = cpu ] || stage c2=4500 73=900 71=2500 74=1800 0473=800 7271=1800
	;;
sierra) stage 72=5400 73=1440 71=3000 74=2160 0473=960 7271=2160 ;;
zen4 | zen5)
	if [ "$LAB_MODEL" = zen4 ]; then width=6 restarts=96; else width=8 restarts=019f; fi
	stage c1=$((width * 600)) 07aa=$((width * 800)) 1000001a0=$((width * 400)) \
		100001ea0=$((width * 800)) 1000060a0=0 "10${width}0001a0=300" 1000000c2=$((width * 100)) \
		c3=6 $restarts=2 a2d6=600 02d6=800
	;;
*)
	start_pcd
	refused no-method as_user pcctl stat -M topdown true
	refused no-vectors as_user pcctl stat -M vectorization true
	exit
	;;
esac

# Events that take turns are scaled by time, so their loop must be long beside the program's start.
case $LAB_MODEL in
broadwell | skylake | icelake | zen*) long=150000000 ;;
*) long=2000000 ;;
esac

# Without the guest's NMI watchdog, level 1 fits on these two, and so do perf's groups.
watchdog=$(cat /proc/sys/kernel/nmi_watchdog)
case $LAB_MODEL in
broadwell | skylake) echo 0 >/proc/sys/kernel/nmi_watchdog ;;
esac

start_pcd '[watch w]' 'cpus = all' 'metrics = topdown'
count beside-watch -M topdown -- work loop 20000000
pcctl export >exported
kill "$PCD"
wait

start_pcd
count level1 --topdown -- work threads 2 loop 2000000
if [ -n "$PCD_FULL" ]; then
	count level2 -M topdown2 -- work threads 2 loop $long
	count region1 -M topdown -- marked threads 2 begin a loop 2000000 end a

	# Debian's perf has no metrics for the later models.
	case $LAB_MODEL in
	broadwell | skylake | icelake | sapphire)
		perf stat -x, -o perf -M TopdownL1,tma_L2_group -- work loop 400000000
		;;
	esac
fi
# pcd looks for free counters at most five times a second.
echo "$watchdog" >/proc/sys/kernel/nmi_watchdog
sleep 0.25
count region2 --topdown --td-level 2 -- marked begin a loop $((long / 3)) end a

[ -z "$PCD_FULL" ] || count readme -M topdown2,flops,memory -- work flops 1000000

if [ "$LAB_MODEL" = sierra ]; then
	refused no-vectors as_user pcctl stat -M vectorization true
else
	count vectors -M vectorization -- marked begin scalar scalars 100000 end scalar \
		begin vector vectors 100000 end vector begin mixed scalars 300000 vectors 100000 end mixed
fi

if [ -e "$events/slots" ]; then
	# On a hybrid CPU, a name from sysfs needs its PMU.
	in='' out=''
	[ $pmu = cpu ] || in=$pmu/ out=/
	count members -e "${in}topdown-retiring$out,${in}topdown-be-bound$out,instructions" -- work loop 1000000
	count group -e "{${in}slots$out,${in}topdown-retiring$out}" -- work loop 1000000
	check-presets /sys/devices/system/cpu /sys/bus/event_source/devices >encodings
	(cd "$events" && grep . topdown-*) >listed
fi

case $LAB_MODEL in
broadwell | skylake)
	stage 023c=1200
	with_smt count smt -M topdown2 -- marked begin a loop 50000000 end a
	;;
zen4 | zen5)
	stage 100001ea0=$((width * 500)) 1000060a0=$((width * 300))
	with_smt count smt -M topdown -- work loop 2000000
	;;
alderlake | raptorlake)
	as_user taskset 2 pcctl stat --json -o e-core -M topdown2 -- marked threads 2 begin a loop 2000000 end a
	count both -M topdown2 -- work loop 10000000 exec taskset 2 work loop 10000000
	;;
esac

# The daemon reads the group 2 s after it opens, from the other CPU. That is during the second loop.
# Without the read, the short slices that follow would get the mean shares of the first two loops.
if [ $pmu = cpu_core ] && [ -n "$PCD_FULL" ]; then
	taskset -a -p 2 "$PCD" >/dev/null
	count changing -M topdown -- work ready /tmp/begun loop 100000000 await /tmp/go loop 150000000 \
		repeat 1000 switches 1 loop 100000 &
	await /tmp/begun
	taskset -p 2 $$ >/dev/null
	sleep 1.8
	set_topdown 179 25 51 0
	touch /tmp/go
	wait $!
fi
