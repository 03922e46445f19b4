#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# with_presets LINE...: a daemon with a site's file.
with_presets() {
	printf '%s\r\n' "$@" >presets.conf
	start_pcd '[events]' 'presets = presets.conf'
}

@test "every preset encodes for each Intel and AMD model" {
	[ "$(uname -m)" = x86_64 ] || skip "this libpfm4 has no x86 tables"
	for model in skl skx clx icl icx spr amd64_fam17h_zen2 amd64_fam19h_zen3 amd64_fam19h_zen4; do
		LIBPFM_FORCE_PMU=$model check-presets >$model || fail "$model: $(grep -e FAILED -e libpfm $model)"
		for name in TOT_CYC TOT_INS L1_DCM L2_TCM L3_TCM RES_STL BR_INS BR_MSP TLB_DM LD_INS SR_INS FP_OPS; do
			grep -q "^PAPI_$name " $model || fail "$model lacks PAPI_$name"
		done
	done
	grep -Fx 'PAPI_DP_OPS 1*4:1c7 2*4:4c7 4*4:10c7 8*4:40c7' spr
	grep -Fx 'PAPI_SP_OPS 1*4:2c7 4*4:8c7 8*4:20c7 16*4:80c7' skx
	grep -Fx 'PAPI_FP_OPS 1*4:f03' amd64_fam19h_zen3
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

@test "bad presets name the cause" {
	with_presets '[any]' 'endless = endless + cs' '[no-such-cpu]' 'elsewhere = cs'
	refuses 125 "refers to itself" alice pcctl stat -e endless true
	refuses 125 "no formula for this CPU" alice pcctl stat -e elsewhere true
	refuses 125 "did you mean 'PAPI_TOT_INS'" alice pcctl stat -e PAPI_TOT_IN true

	printf '[any]\n\nbad = cs * 2\n' >presets.conf
	refuses 1 "presets.conf, line 3: a factor" pcd --check-config --config pcd.conf
}

@test "events shows a preset's formula" {
	start_pcd
	run -0 alice pcctl events PAPI_LST_INS
	contains "$output" "loads + stores"
}
