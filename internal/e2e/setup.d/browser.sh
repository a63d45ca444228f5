# shellcheck shell=bash
# Chromium, which loads the extension, and fonts for its screenshots.
apt_install chromium fonts-dejavu-core
