#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"
source "$BATS_TEST_DIRNAME/../forwarding.bash"

@test "without its grant, each tool is refused with the name of the setting" {
	script_succeeded
	all_is_refused_without_its_grant
}

@test "no field, target or group passes through pcd that level 2 refuses" {
	model_is skylake zen5 || only_when_full
	table_is_right
	answers table-sampling EINVAL raw/config/21
	answers table-sampling ok raw/config/{16,17,20,22}
}

@test "perf stat counts known work" {
	perf_stat_is_right
}

@test "perf record and perf report find three to one" {
	model_is skylake || only_when_full
	perf_record_is_right
}

@test "PAPI itself counts known work, and delivers its overflows" {
	model_is broadwell skylake icelake zen2 zen3 || skip "Debian's PAPI does not know this CPU"
	real_papi_is_right
}

@test "the PAPI layer delivers overflows, and takes a profile" {
	layer_overflows_are_right
}

@test "a program whose pinned event loses time is told so in one line" {
	model_is skylake || only_when_full
	lost_time_gets_one_line
}

@test "a program and monitoring do not starve each other" {
	model_is skylake || only_when_full
	neither_starves_the_other
}
