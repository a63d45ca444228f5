# shellcheck shell=bash
# An X server, real windows to show on it, OCR, and a bus for the mock portal.
apt_install xvfb xterm x11-apps x11-xserver-utils xauth fonts-dejavu-core dbus-daemon tesseract-ocr tesseract-ocr-eng
