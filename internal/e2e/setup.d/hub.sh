# shellcheck shell=bash
# The tools that users put around a hub, and a window for it to look at.
apt_install curl git nginx-light iproute2 xvfb xterm
