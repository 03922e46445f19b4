load helpers

@test "a record has the job's energy as an estimate, which its owner reads only with the grant" {
	script_succeeded
	model_is skylake || skip "it is tried on one model"
	for file in whole-1 whole-2 own-2; do
		holds $file '.usage.energy_share | .value > 1 and .status == "estimated"'
	done
	holds own-1 '.usage | .energy_share.value == null and .cpu_time.value > 0'
	contains "$(cat page)" " J (estimated: the node's energy, shared out by CPU time)"
	[ "$(cut -d @ -f 1 files | sort | xargs)" = '/tmp/records/1 /tmp/records/2 /tmp/records/redacted/1' ]
}
