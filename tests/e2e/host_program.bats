#!/usr/bin/env bats
# Whatever a program does with its threads, signals and descriptors, the library leaves it unharmed,
# and a value that it spoils says so.
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "a thread that is cancelled in a session's call leaves no reply unread" {
	start_pcd
	PC_EVENTS=page-faults alice "$PLAIN/bin/marked" start-session \
		threads 1 cancel-self read-session pause 'done' faults 10000 stop-session >out
	has_faults out 10000
}

@test "an end that names an enclosing region closes it, and abandons those inside" {
	start_pcd
	VERBOSE=1 marked=$PLAIN/bin/marked run -0 stat_marked begin step begin solve end solve end step \
		repeat 2000 begin step faults 1 begin solve begin inner end step 'done' begin later faults 100 end later \
		begin-phase p begin-phase q end-phase p
	contains "${lines[0]}" "EINVAL: 'step' has ended while 'inner' was open"
	holds out '[.regions[].path | join("/")] == ["p", "p/q", "step", "step/solve", "step/solve/inner", "later"]'
	holds out '.dropped == null and .unmatched_ends == null and all(.regions[]; .open == 0)'
	region_holds out step '.calls == 2001 and .abandoned == null and .counts[0].status == "exact"'
	region_faults out step 2000
	region_holds out step/solve '.calls == 1 and .abandoned == 2000 and .counts[0].status == "partial"'
	region_holds out p/q '.calls == 0 and .abandoned == 1'
	region_holds out later '.counts[0].status == "exact"'

	pcctl report out | grep -E '^  solve .* 2000 abandoned'
	pcctl report --csv out | grep -E ',step/solve,,1,0,.*,2000'
	cp out again && sed -i 's/"session":1/"session":2/' again
	pcctl report --json out again >merged
	region_holds merged step/solve '.abandoned == 4000'
}
