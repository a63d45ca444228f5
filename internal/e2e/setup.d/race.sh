# shellcheck shell=bash
# The C compiler that Go's race detector needs.
apt_install gcc libc6-dev
