# shellcheck shell=bash
# Chromium, which loads the extension, and fonts for its screenshots.
apt_install chromium fonts-dejavu-core
# Firefox, for the console.
apt_install firefox-esr
