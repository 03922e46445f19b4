# shellcheck shell=dash
# Presets on each model's real driver, as a plain user.

start_pcd
check-presets /sys/devices/system/cpu /sys/bus/event_source/devices >encodings
as_user pcctl events preset --json >offered

# A command is slow to start here, so each takes several presets. CPU 0 is a P-core.
jq -r '.events[] | select(.available) | .name' offered | xargs -n 10 | tr ' ' , >lists
while read -r list; do
	as_user taskset 1 pcctl stat -e "$list" --json -o "counted-${list%%,*}" -- work loop 50000000
done <lists

as_user taskset 1 pcctl stat -e llc-misses,r0964 --json -o last-level -- work loop 1000000

if [ "$LAB_MODEL" = skylake ]; then
	as_user pcctl stat -d -x, -o detailed -- work loop 100000000
	as_user pcctl stat -d -e cycles:H,instructions:pp --json -o ratios -- work loop 50000000
	as_user pcctl stat -e '{l1d-read,L1-dcache-loads}' -e '{L1-dcache-misses,L1-dcache-load-misses}' \
		--json -o short-names -- work loop 50000000
fi

# An event that tells this model from its neighbours gets a rate that no other event has.
case $LAB_MODEL in
broadwell) name=PAPI_STL_ICY config=0x0279 ;;
skylake) name=frontend-stall-cycles config=0x400019c ;;
icelake) name=frontend-stall-cycles config=0x500019c ;;
sapphire | emerald | granite) name=PAPI_VEC_HP config=0x1ccf ;;
sierra) name=PAPI_L2_LDM config=0x80d1 ;;
alderlake | raptorlake) name=itlb-misses config=0x0e11 ;;
zen2) name=llc-misses config=0x5843 ;;
zen3) name=PAPI_FML_INS config=0x0203 ;;
zen4) name=fp-ops config=0x1f03 ;;
zen5) name=PAPI_L2_DCR config=0xe060 ;;
esac
set_rate "$config" 700000
as_user taskset 1 pcctl stat -e "$name,instructions" --json -o telling -- work loop 1000000

case $LAB_MODEL in
alderlake | raptorlake)
	set_rate 0x0e85 300000
	as_user taskset 2 pcctl stat -e itlb-misses,instructions --json -o e-core -- work loop 1000000
	;;
zen*)
	set_rate 0x00a9 300000
	as_user pcctl stat -e stalled-cycles-frontend,instructions --json -o frontend -- work loop 1000000
	refused backend as_user pcctl stat -e stalled-cycles-backend true
	;;
esac

reset_events
as_user taskset 1 pcctl stat -e fp-ops --json -o flops -- work flops 20000000
