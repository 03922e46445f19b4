# Checks of what workloads/attr_table.c printed: through pcd with each grant into table-sampling and
# table-counting, and straight from the kernel at paranoid 2 into table-kernel.

# passing TABLE PREFIX: the rest of the name of each such call that succeeded.
passing() {
	awk -v prefix="$2" '$2 == "ok" && index($1, prefix) == 1 { print substr($1, length(prefix) + 1) }' "$1" | xargs
}

# passes TABLE PREFIX PATTERN
passes() {
	[[ $(passing "$1" "$2") =~ ^$3$ ]] || fail "in $1, $2 passes for: $(passing "$1" "$2")"$'\n'"and not for: $3"
}

# answers TABLE ANSWER NAME...
answers() {
	local name

	for name in "${@:3}"; do
		grep -qx "$name $2" "$1" || fail "in $1, not $2: $name, but: $(grep "^$name " "$1")" || return
	done
}

# Recent kernels refuse a call chain that does not exclude the kernel's part. pcd opens it without.
nothing_passes_that_level_2_refuses() {
	local table extra

	between "$(wc -l <table-kernel)" 700 1000
	for table in table-sampling table-counting; do
		extra=$(awk 'NR == FNR { kernel[$1] = $2; next } $2 == "ok" && kernel[$1] != "ok" { print $1 }' \
			table-kernel $table | grep -vxE 'kernel-call-chain|(counting|hardware)/sample_type/5') || true
		[ -z "$extra" ] || fail "$table passes what level 2 refuses: $extra" || return
	done
}

# The numbers are bits. Of the flags, pcd leaves out 2, which is pinned; 15 and 16, which mean
# nothing to a software event; and 29 and 30, the records of the kernel's own code. 35 needs inherit.
only_listed_fields_pass() {
	passes table-counting counting/flag/ '0 1 2 4 6 7 12 15 16 19 20 21 22 29 30 36'
	passes table-counting counting/sample_type/ '0 1 2 6 7 8 9 16'
	passes table-counting counting/read_format/ '0 1 2 3 4'
	passes table-counting sampling/ ''
	passes table-counting hardware-sampling/ ''
	passes table-sampling sampling/flag/ '0 1 2 4 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 29 30 34 36'
	passes table-sampling sampling/sample_type/ '0 1 2 3 4 5 6 7 8 9 12 13 14 15 16 24'
	passes table-sampling sampling/byte/ '48 80( 84)? 88 92 108'
	passes table-sampling software/ '0 1 2 3 4 5 6 7 8 9 11'
	passes table-sampling size/ '0 64 72 256'
	passes table-counting target/ 'self self/on-cpu own-pid own-pid/on-cpu child child/on-cpu( self-in-namespace)?'
	answers table-sampling ok inherit-thread clock/monotonic target/child/sampled group/{member,sampling-member,copy-of-leader}
}

errors_are_those_that_programs_expect() {
	answers table-sampling EACCES {counting,sampling,hardware}/flag/5 kernel-mode/type/{0,1,4} \
		group/kernel-mode-member target/{stranger,init,undumpable,all/on-cpu,cgroup}
	answers table-counting EACCES sampling/flag/0 counting/flag/{8,26} counting/sample_type/5
	answers table-sampling EINVAL sampling/flag/{3,28,32,33,63} hardware-sampling/flag/{15,16} sampling/sample_type/{10,18,19,31} \
		sampling/byte/{52,72,96,104,120,156} branches/0 interrupt-registers each-branch sigtrap breakpoint \
		type/2 group/{pinned-member,other-task,member-as-leader,output}
	answers table-sampling ESRCH target/{zombie,nobody,negative}
	answers table-sampling EBADF group/{file-as-leader,closed-leader}
	answers table-sampling E2BIG size/{8,8192}
}
