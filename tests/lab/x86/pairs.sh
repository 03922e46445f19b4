# shellcheck shell=dash
# Random lists of a monitor's and of a user's, at the same time.

work_in_memory
start_pcd
mkdir /sys/fs/cgroup/job
in_cgroup job pairs 1 100 job >pairs.json
