#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "every preset encodes for each Neoverse" {
	guest <<-'EOF'
		for model in n1 n2 v1 v2; do LIBPFM_FORCE_PMU=arm_$model check-presets >$model || { cat $model; exit 1; }; done
	EOF
	grep -E '^PAPI_BR_MSP 1\*[0-9]+:22$' n1
	grep -E '^PAPI_FP_OPS 1\*[0-9]+:80c1 2\*[0-9]+:80c0$' v1
	run -1 grep FP_OPS n1
}
