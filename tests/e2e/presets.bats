#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# with_presets LINE...: a daemon with a site's file.
with_presets() {
	printf '%s\r\n' "$@" >presets.conf
	start_pcd '[events]' 'presets = presets.conf'
}

# presets_of IDENTITY[,IDENTITY] [OPTION]...: another machine's presets, into the file "got".
presets_of() {
	python3 -B "$BATS_TEST_DIRNAME/presets/machines.py" "$@" >got
}

has() {
	grep -qFx "$1" got || fail "not '$1' but '$(grep "^${1%% *} " got)'"
}

lacks() {
	for name; do
		! grep "^$name " got || fail "$name should be missing" || return
	done
}

@test "a difference counts in commands, regions and phases, and a total stops at 0" {
	with_presets '[any]' 'twice = 3 * page-faults - minor-faults' 'below = cs - page-faults'
	alice pcctl stat -e twice,below --json -o out -- "$PLAIN/bin/marked" \
		begin a faults 1000 end a begin-phase p faults 1000 end-phase p
	between "$(value out twice)" 4000 5000
	[ "$(value out below)" = 0 ]
	region_faults out a 2000
	region_faults out p 2000

	# A client from before differences would add both terms.
	echo 'lend { events: "twice" tid: PID }' | ask_daemon >reply
	contains "$(cat reply)" "declined: true"
}

@test "every model has the common presets" {
	for cpu in intel-06-{4f,5e,55,6a,8f,cf,ad,b7} amd-{17-31,19-01,19-11,1a-02} arm-41-d{49,8e,40,4f,84} arm-46-001; do
		presets_of "$cpu"
		for name in {l1,l2,l2-data,llc,dtlb,itlb}-misses {,frontend-}stall-cycles loads stores fp-ops; do
			grep -q "^$name " got || fail "$cpu lacks $name"
		done
	done
}

@test "floating-point operations are weighted by each model's widths" {
	presets_of intel-06-ad
	has 'PAPI_DP_OPS 1*r:1c7 2*r:4c7 4*r:10c7 8*r:40c7'
	has 'fp-ops 1*r:3c7 2*r:4c7 4*r:18c7 8*r:60c7 16*r:80c7'
	presets_of intel-06-4f
	has 'fp-ops 1*r:3c7 2*r:4c7 4*r:18c7 8*r:20c7'
	presets_of intel-06-af
	has 'fp-ops 1*r:3c8'
	presets_of amd-1a-02
	has 'fp-ops 1*r:f03'
	has 'dp-ops 1*r:8f03 1*r:af03'
	presets_of arm-41-d40
	has 'fp-ops 1*r:80c1 2*r:80c0'
	presets_of arm-46-001
	has 'fp-ops 1*r:80c1 4*r:80c0'
	presets_of arm-41-d0c
	lacks fp-ops PAPI_FP_OPS
}

@test "on Zen, no name stands for an event of another meaning" {
	presets_of amd-1a-02
	has 'llc-misses 1*r:5c43'
	has 'stalled-cycles-frontend 1*r:a9'
	has 'idle-cycles-frontend 1*r:a9'
	lacks stalled-cycles-backend idle-cycles-backend
}

@test "an unknown CPU has only what a generic event serves" {
	presets_of hygon-18-01
	[ "$(cut -d' ' -f1 got | xargs)" = "PAPI_TOT_CYC PAPI_REF_CYC PAPI_TOT_INS PAPI_BR_INS PAPI_BR_MSP" ]
	presets_of amd-1a-50
	lacks llc-misses PAPI_L3_TCM l2-misses loads fp-ops frontend-stall-cycles
	presets_of arm-41-d0b
	has 'l1-misses 1*3:10000'
	lacks llc-misses dtlb-misses itlb-misses loads stores
	presets_of intel-06-3f
	has 'llc-misses 1*0:3'
	lacks l2-misses dtlb-misses fp-ops
}

@test "on a hybrid CPU, terms name their PMU unless both count alike" {
	presets_of intel-06-b7 --pmus cpu_core,cpu_atom
	has 'dtlb-misses 1*9:e08 1*9:e49 1*4:e12 1*4:e13'
	has 'PAPI_BR_UCN 1*0:4 -1*9:7ec4 -1*4:11c4'
	has 'l2-misses 1*r:4f2e'
	has 'llc-misses 1*0:3'
	has 'fp-ops 1*4:3c7 2*4:4c7 4*4:18c7 8*4:20c7'
	# The E-cores have one of its two terms, which would be another event.
	has 'PAPI_L1_TCM 1*4:151 1*4:e424'

	presets_of arm-41-d40,arm-41-d4f --pmus armv8_a,armv8_b
	has 'fp-ops 1*8:80c1 2*8:80c0 1*9:80c1 1*9:80c0'
	has 'loads 1*r:70'
}

@test "Alder Lake works with only one kind of core" {
	presets_of intel-06-97 --pmus cpu
	has 'dtlb-misses 1*r:e12 1*r:e13'
	presets_of intel-06-97 --pmus cpu_core,cpu_atom=
	has 'dtlb-misses 1*4:e12 1*4:e13'
	has 'PAPI_TOT_INS 1*0:1'
	presets_of intel-06-be --pmus cpu
	has 'dtlb-misses 1*r:e08 1*r:e49'
	lacks fp-ops l1-misses
	presets_of intel-06-be --pmus cpu_core=,cpu_atom
	has 'dtlb-misses 1*9:e08 1*9:e49'
}

@test "an Arm event that sysfs lists keeps its PMU's type" {
	presets_of arm-41-d4f --pmus armv8_pmuv3_0
	has 'branches 1*8:21'
	has 'loads 1*r:70'
}

@test "a site's file may name libpfm4's models and events" {
	[ "$(uname -m)" = x86_64 ] || skip "this libpfm4 has no x86 tables"
	printf '%s\n' '[icx SPR]' 'calls = 2 * BR_INST_RETIRED:NEAR_CALL' '[sk*]' 'calls = cs' \
		'[s?r, amd64_*]' 'l1-misses = MEM_LOAD_RETIRED.L1_MISS' '[ice*]' 'astray = cs' >site
	LIBPFM_FORCE_PMU=spr presets_of intel-06-8f --site site
	has 'calls 2*r:2c4'
	has 'PAPI_L1_DCM 1*r:8d1'
	has 'PAPI_L1_TCM 1*r:8d1 1*r:e424'
	LIBPFM_FORCE_PMU=icx presets_of intel-06-6a --site site
	has 'calls 2*r:2c4'
	has 'PAPI_L1_DCM 1*r:151'
	lacks astray
}

@test "a site's file may name pcd's models and identities, and add a CPU to a model" {
	printf '%s\n' '[models]' 'Zen5 = amd-1a-5?' '[zen5]' 'one = r1' '[AMD-1a-*]' 'two = r2 - 3 * one' \
		'loads = none' '[alderlake-atom]' 'fp-ops = r7' '[any]' 'mixed = cs + l1-misses' >site
	presets_of amd-1a-50 --site site
	has 'llc-misses 1*r:5c43'
	has 'two 1*r:2 -3*r:1'
	lacks loads PAPI_LD_INS
	presets_of intel-06-97 --pmus cpu_core,cpu_atom --site site
	has 'fp-ops 1*9:7 1*4:3c7 2*4:4c7 4*4:18c7 8*4:20c7'
	lacks one two mixed
}

@test "a site's l1-misses is PAPI_L1_DCM too" {
	with_presets '[any]' 'l1-misses = page-faults'
	alice pcctl stat -e PAPI_L1_DCM --json -o out -- work faults 1000
	between "$(value out PAPI_L1_DCM)" 1000 $((1000 + SLACK))
}

@test "a site's sum counts in commands, regions and sessions of the library" {
	for fast in yes no; do
		printf '[ ANY ]\r\n  Thrice = page-faults + 2 * minor-faults ; why not\r\n' >presets.conf
		start_pcd '[events]' 'presets = presets.conf' '[access]' "fast_reads = $fast"
		alice pcctl stat -e thrice,cs --json -o out -- "$PLAIN/bin/marked" begin a faults 1000 end a
		between "$(value out thrice)" 3000 4200
		region_faults out a 3000
		stop_pcd
	done
}

@test "a preset that adds unlike units is refused, also through a built-in one" {
	with_presets '[any]' 'mixed = page-faults + task-clock' 'clocks = task-clock + cpu-clock' \
		'loads = task-clock' 'stores = page-faults'
	refuses 125 "page-faults counts events and task-clock counts ns; count them as separate events" \
		alice pcctl stat -e mixed true
	refuses 125 "cannot count PAPI_LST_INS: its terms have different units" alice pcctl stat -e PAPI_LST_INS true
	alice pcctl stat -e clocks --json -o out true
	[ "$(jq -r '.counts[0].unit' out)" = ns ]
}

@test "bad presets name the cause" {
	with_presets '[any]' 'endless = endless + cs' 'a = 1024 * b' 'b = 1024 * c' 'c = 1024 * d' 'd = 2 * cs' \
		'[no-such-cpu]' 'elsewhere = cs'
	refuses 125 "multiply to more than" alice pcctl stat -e a true
	refuses 125 "refers to itself" alice pcctl stat -e endless true
	refuses 125 "no formula for this CPU" alice pcctl stat -e elsewhere true
	# shellcheck disable=SC2154
	[[ $stderr =~ CPU,\ (intel|amd|arm)-[0-9a-f]+-[0-9a-f]+\;.*/etc/pcd/presets.conf ]]
	refuses 125 "did you mean 'PAPI_TOT_INS'" alice pcctl stat -e PAPI_TOT_IN true

	printf '[any]\n\nbad = cs * 2\n' >presets.conf
	refuses 1 "presets.conf, line 3: a factor" pcd --check-config --config pcd.conf
	for formula in 'cs -faults' 'cs- faults' '- cs' '-cs' 'cs -' 'cs + - faults'; do
		printf '[any]\nbad = %s\n' "$formula" >presets.conf
		refuses 1 "line 2: a preset must be a sum" pcd --check-config --config pcd.conf
	done
	printf '[any]\nbad = cs \xe2\x80\x93 faults\n' >presets.conf
	refuses 1 "line 2: the formula is not ASCII" pcd --check-config --config pcd.conf
	printf '; Ours.\r[any]\rgood = cs\rbad = cs * 2\r' >presets.conf
	refuses 1 "line 4: a factor" pcd --check-config --config pcd.conf
	printf '[models]\nzen9 = amd-1b-00\n' >presets.conf
	refuses 1 "line 2: there is no model 'zen9'" pcd --check-config --config pcd.conf
}

@test "events shows a preset's formula" {
	start_pcd
	run -0 alice pcctl events PAPI_LST_INS
	contains "$output" "loads + stores"
}
