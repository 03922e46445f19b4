# For tests that take one profile at a time, into the file "profile".

SAMPLED=$PLAIN/bin/sampled

record() {
	alice pcctl record -o profile "$@"
}

report() {
	pcctl report --json "$@" >out
}

# share NAME [self | total]: in percent, from the file "out".
share() {
	jq --arg name "$1" "[.functions[] | select(.name == \$name).${2:-self}_share] | 100 * (add // 0)" out
}
