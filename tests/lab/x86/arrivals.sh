# shellcheck shell=dash
# Cgroups that come and go while the kernel's cgroup events take turns.

[ -n "$PCD_FULL" ] && [ "$LAB_MODEL" = skylake ] || exit 0
work_in_memory
top=/sys/fs/cgroup/top
mkdir -p $top/steady $top/fits/inner
start_pcd '[events]' 'cgroup_method = perf_event'

pcctl start -G top -e r1 --name above
pcctl start -G top/fits -e branches:u,r2 --name fits
pcctl start -G top/steady -e branches:u,r2,r3,r4,r5,r6 --name steady
in_cgroup top/steady work loop 100000000 &
while kill -0 $! 2>/dev/null; do
	mkdir $top/brief
	pcctl stat -G top/brief -e r2,r3,r4,r5,r6,r7 -o /dev/null true
	rmdir $top/brief
done
pcctl start -G top/fits/inner -e r3,r4,r5 --name inner
pcctl stop steady --json >steady
pcctl info --json >one-crowded
pcctl stop inner >/dev/null
pcctl info --json >none-crowded

pcctl read above --reset >/dev/null
pcctl read fits --reset >/dev/null
in_cgroup top/fits work loop 10000000
pcctl read above --json >above
pcctl read fits --json >fits
