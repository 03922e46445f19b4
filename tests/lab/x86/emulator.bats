#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

@test "the emulator's script runs to its end, on the kernel asked for" {
	script_succeeded
	[[ $(cat release) == "$LAB_KERNEL".* ]]
}

@test "Linux finds the counters of the real CPU, and its NMI watchdog takes one" {
	case $LAB_MODEL in
	broadwell | skylake) expected='4 3' ;;
	sierra) expected='8 3' ;;
	alderlake | raptorlake) expected='8 4 6 3' ;;
	zen*) expected='6 0' ;;
	*) expected='8 4' ;;
	esac
	found=$(awk '/generic (registers|counters):|fixed-purpose (events|counters):/ { print $NF }' kernel.log | xargs)
	# A hybrid CPU first reports what its cores share.
	[[ $found == *"$expected" ]] || fail "found $found"
	[ "${LAB_WATCHDOG:-1}" = 0 ] || contains "$(cat kernel.log)" "NMI watchdog: Enabled"
	run -1 grep -E 'WARNING|Call Trace|unchecked MSR|generic architected' kernel.log
}

@test "a test sets one event's rate, and leaves the others" {
	within "$(perf_value rates set)" 0.001 "$(perf_value rates instructions) / 4"
	within "$(perf_value rates other)" 0.01 "$(perf_value rates instructions) * 7 / 1024"
}

@test "a test sets the cycles that an instruction takes, and other events keep pace with instructions" {
	within "$(perf_value stalled cycles)" 0.01 "$(perf_value stalled instructions) * 8"
	within "$(perf_value stalled instructions)" 1 "$(perf_value rates instructions) / 4"
	within "$(perf_value stalled set)" 0.01 "$(perf_value stalled instructions) / 4"
}

@test "a test sets the top-down shares, where the CPU has that register" {
	if model_is broadwell skylake sierra 'zen*'; then
		[ ! -e topdown ]
	else
		within "$(perf_value topdown retiring)" 0.1 "$(perf_value topdown slots) * 0.2"
		within "$(perf_value topdown bad)" 0.1 "$(perf_value topdown slots) * 0.4"
	fi
}

@test "the top-down register sums the shares of all the slots so far" {
	[ -e topdown ] || skip "no such register"
	within "$(perf_value topdown-mixed retiring)" 5 "$(perf_value topdown-mixed slots) * 0.4"
	within "$(perf_value topdown-mixed bad)" 5 "$(perf_value topdown-mixed slots) * 0.2"
}

@test "context switches round short slices away from the top-down register" {
	[ -e topdown ] || skip "no such register"
	within "$(perf_value topdown-sliced slots)" 2 "$(perf_value topdown-mixed slots)"
	within "$(perf_value topdown-sliced retiring)" 5 "$(perf_value topdown-sliced slots) * 0.2"
}

@test "Zen 4 and 5 count floating-point instructions by width" {
	model_is zen4 zen5 || skip "no such event"
	within "$(perf_value widths scalar)" 0.1 1000000
	within "$(perf_value widths bits256)" 0.1 1000000
	[ "$(perf_value widths bits128) $(perf_value widths bits512)" = '0 0' ]
}

@test "cmpxchg16b leaves the other flags alone" {
	[ "$(cat swap-flags)" = 0x202 ]
}

@test "the guest never waits for the host's files, during which its clock would jump" {
	[ "$(cat cpus)" = 1 ] || skip "a task sleeps until the other CPU takes the reply's interrupt"
	between "$(cut -f2 sleeps)" 0 5
}

# socket_rates_are EVENT RATE: in joules or 10^6 bytes a second, summed over the channels.
socket_rates_are() {
	local socket=0 cpu rate rates

	# shellcheck disable=SC2016
	rates=$(awk -F, -v event="$1" '$4 == event {
		rate[$1] += $2 * ($3 == "Joules" ? 1 : $3 == "MiB" ? 1.048576 : 64e-6) * 1e9 / $5
	} END { for (cpu in rate) print cpu, rate[cpu] }' sockets | sort -V)
	[ "$(wc -l <<<"$rates")" = "${LAB_SOCKETS:-1}" ] || fail "not one for each socket: $rates"
	while read -r cpu rate; do
		within "$rate" 1 "$2 * $((++socket))" || fail "of $1 on $cpu"
	done <<<"$rates"
}

@test "a socket's PMUs are there only while their modules are loaded" {
	run -1 grep -E 'power|uncore' pmus-before pmus-after
}

@test "an idle package draws the power that a test sets" {
	if model_is granite sierra; then
		run -1 grep power pmus
	else
		socket_rates_are energy-pkg 90
	fi
}

@test "so does its memory, on Intel's servers" {
	if model_is broadwell skylake icelake sapphire emerald; then
		socket_rates_are energy-ram 25
	else
		run ! grep -s energy-ram sockets
	fi
}

@test "with a coarse unit, energy passes 2^64 of Linux's units in seconds" {
	model_is skylake zen5 || skip "two models are enough"
	read -r joules seconds < <(awk -F, '$3 == "Joules" { joules += $2; time += $5 }
		END { print joules, time / 1e9 }' gigajoules)
	within "$joules" 1 "2e9 * $seconds"
	between "$joules" 5e9 9e9
}

@test "the memory channels share unevenly the traffic that a test sets" {
	case $LAB_MODEL-$LAB_KERNEL in
	skylake-*) channels=6 ;;
	zen[45]-6.12) channels=12 ;;
	*) skip "no memory controllers" ;;
	esac
	socket_rates_are reads 30000
	socket_rates_are writes 7000
	mapfile -t counts < <(awk -F, '$1 == "CPU0" && $4 == "reads" { print $2 }' sockets | sort -g)
	[ ${#counts[@]} = "$channels" ]
	within "${counts[-1]}" 1 "${counts[0]} * ($channels + 1) / 2"
}
