load helpers
load forwarding

@test "perf and PAPI work through pcctl run at paranoid 3, and nothing passes that level 2 refuses" {
	LAB_SECONDS=400 guest <<<'. /opt/source/tests/lab/forwarding.sh'
	table_is_right
	all_is_refused_without_its_grant
	perf_stat_is_right
	perf_record_is_right
	real_papi_is_right
	lost_time_gets_one_line
	neither_starves_the_other
}
