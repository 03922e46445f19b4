# shellcheck shell=dash
. /opt/source/tests/lab/forwarding.sh
