# shellcheck shell=dash
# Profiles of a program that has no frame pointers.

# shellcheck source=../callers.sh
. /opt/source/tests/lab/callers.sh
work_in_memory
start_pcd
record_callers 20000000 direct qsort signal
