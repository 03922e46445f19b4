# shellcheck shell=dash
# What every script in the guest may use.

# as UID COMMAND...
as() {
	local id="$1"
	shift
	/usr/bin/setpriv --reuid="$id" --regid="$id" --clear-groups "$@"
}

as_user() {
	as 1001 "$@"
}

await() {
	until [ -e "$1" ]; do sleep 0.01; done
}

# start_pcd [CONFIGURATION LINE]...: the server's pid is in $PCD.
start_pcd() {
	printf '%s\n' "$@" >/tmp/pcd.conf
	pcd --config /tmp/pcd.conf 2>pcd.log &
	export PCD=$!
	until pcctl list >/dev/null 2>&1; do sleep 0.01; done
}

# refused FILE COMMAND...: the command must fail, and FILE gets what it said.
refused() {
	local file="$1"
	shift
	if "$@" >"$file" 2>&1; then
		echo "this should have failed: $*"
		return 1
	fi
}

# in_cgroup NAME COMMAND...
in_cgroup() {
	local name="$1"
	shift
	sh -c 'echo $$ >"/sys/fs/cgroup/$0/cgroup.procs"; exec "$@"' "$name" "$@"
}
