# shellcheck shell=dash
# shellcheck source=../forwarding.sh
. /opt/source/tests/lab/forwarding.sh
