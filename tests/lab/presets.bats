#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

# Only libpfm4's arm64 build has these models. With the released file as a site's, it does the encoding.
@test "on Neoverse, released presets keep their encodings, unless they were not PAPI's" {
	guest <<-'EOF'
		mkdir -p /tmp/cpus/cpu0/regs/identification
		for model in n1:d0c n2:d49 v1:d40 v2:d4f; do
			echo "0x00000000410f${model#*:}0" >/tmp/cpus/cpu0/regs/identification/midr_el1
			model=${model%:*}
			check-presets /tmp/cpus /sys/bus/event_source/devices >$model.now
			LIBPFM_FORCE_PMU=arm_$model check-presets /tmp/cpus /sys/bus/event_source/devices \
				/opt/source/tests/e2e/presets/released.conf >$model.then
		done
	EOF
	changed() {
		grep -vFxf "$1.now" "$1.then" | cut -d' ' -f1 |
			grep -Fxf <(cut -d' ' -f1 "$BATS_TEST_DIRNAME/../e2e/presets/released.conf") | xargs
	}
	[ "$(changed n1)" = "PAPI_L1_DCA PAPI_STL_ICY PAPI_TLB_DM" ]
	for model in n2 v1; do
		[ "$(changed $model)" = "PAPI_REF_CYC PAPI_L1_DCA PAPI_STL_ICY PAPI_TLB_DM" ]
	done
	[ "$(changed v2)" = "PAPI_REF_CYC PAPI_L1_DCA PAPI_STL_ICY PAPI_TLB_DM PAPI_TLB_IM PAPI_TLB_TL" ]
}
