# shellcheck shell=dash
# What "pcctl analyze" finds in runs whose top-down shares are staged, as a plain user.

case $LAB_MODEL in
skylake | icelake | zen5 | zen3) ;;
*) exit 0 ;;
esac
[ -n "$PCD_FULL" ] || [ "$LAB_MODEL" = zen5 ] || exit 0

work_in_memory
cp "$(command -v write-msr)" /tmp/bin

# Each is a list of rates: occurrences in 1,000 instructions, which take 2,000 cycles.
case $LAB_MODEL in
skylake)
	healthy='02c2=6400 010e=6500 019c=500 010d=10 c5=1 40004a3=150 140014a3=50'
	memory='02c2=1600 010e=1700 019c=400 010d=10 c5=1 40004a3=1400 140014a3=1350'
	branches='02c2=2400 010e=5200 019c=800 010d=200 c5=40 40004a3=150 140014a3=50'
	stage 023c=2000 400019c=50 10401c3=1 04c2=200 40a6=50 02a6=100 04a6=100
	;;
icelake)
	healthy='c5=1 40004a3=150 140014a3=50'
	memory='c5=1 40004a3=1400 140014a3=1350'
	branches='c5=40 40004a3=150 140014a3=50'
	stage 100d=30 104010d=4 500019c=50 10401c3=1 20040a6=50 02a6=100 04a6=100
	;;
zen5)
	healthy='c1=12800 07aa=13000 1000001a0=1000 100001ea0=2000 c3=1 a2d6=300'
	memory='c1=3200 07aa=3400 1000001a0=800 100001ea0=11800 c3=1 a2d6=760'
	branches='c1=4800 07aa=11200 1000001a0=1600 100001ea0=3200 c3=40 a2d6=300'
	stage 1000060a0=0 1080001a0=50 1000000c2=100 019f=1 02d6=800
	;;
zen3) healthy=c3=1 memory=c3=1 branches=c3=60 ;;
esac

# analyze NAME RATES TOP-DOWN-SHARES STEP...
analyze() {
	# shellcheck disable=SC2086
	stage $2
	# shellcheck disable=SC2086
	[ "$LAB_MODEL" != icelake ] || set_topdown $3
	name=$1
	shift 3
	as_user pcctl analyze -o "$name.json" -- work "$@" 2>"$name.page"
}

start_pcd
rounds=100000000
analyze memory "$memory" '51 5 13 186' loop $rounds
analyze branches "$branches" '77 102 25 51' loop $rounds
analyze scalar "$healthy" '204 5 15 31' scalars $rounds
analyze healthy "$healthy" '204 5 15 31' vectors $rounds

kill "$PCD"
wait
start_pcd '[access]' 'sampling = no'
analyze unsampled "$healthy" '204 5 15 31' vectors $rounds
