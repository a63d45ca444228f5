# shellcheck shell=bash
# An X server, real windows to show on it, OCR, and a bus for the mock portal.
apt_install xvfb xterm x11-apps x11-xserver-utils xauth fonts-dejavu-core dbus-daemon tesseract-ocr tesseract-ocr-eng
# A window manager, a compositor, and a hand on the mouse.
apt_install openbox xcompmgr xdotool
# A Wayland desktop with its portal, and the PipeWire programs that carry a screen cast.
apt_install sway swaybg grim xdg-desktop-portal xdg-desktop-portal-wlr pipewire wireplumber gstreamer1.0-tools gstreamer1.0-pipewire gstreamer1.0-plugins-base
