# The folder that keeps what the lab fetches and builds. Filling it needs root.

cache=/var/cache/pcd-lab

# Prints a name for what is on stdin.
digest() {
	sha256sum | cut -c1-12
}

# cached PATH FUNCTION: unless PATH exists, FUNCTION NEW makes it under another name. So no caller
# sees half of it, and those that come meanwhile wait.
cached() {
	[ -e "$1" ] && return
	mkdir -p "$(dirname "$1")"
	(
		flock 9
		[ -e "$1" ] && exit
		rm -rf "$1.new"
		"$2" "$1.new" >&2 9>&-
		mv -T "$1.new" "$1"
	) 9>"$1.lock"
}

# unpack_debian FOLDER ARCHITECTURE PACKAGES [OPTION]...: Debian 12, whatever the host runs.
unpack_debian() {
	mmdebstrap --quiet --variant=extract --architectures="$2" --include="$3" "${@:4}" \
		--keyring=/usr/share/keyrings/debian-archive-keyring.gpg bookworm "$1"
}
