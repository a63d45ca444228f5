# shellcheck shell=bash
# An X server, real windows to show on it, OCR, and a bus for the mock portal.
apt_install xvfb xterm x11-apps x11-xserver-utils xauth fonts-dejavu-core dbus-daemon tesseract-ocr tesseract-ocr-eng
# A window manager, a taskbar, a compositor, a hand on the mouse, a GTK program and a Qt one.
apt_install openbox tint2 xcompmgr xdotool x11-utils zenity keepassxc
# A Wayland desktop with its portal, and the PipeWire programs that carry a screen cast.
apt_install sway swaybg foot grim xdg-desktop-portal xdg-desktop-portal-wlr pipewire wireplumber gstreamer1.0-tools gstreamer1.0-pipewire gstreamer1.0-plugins-base
# GNOME's compositor and portal, which unlike sway's can cast a screen without a GPU.
apt_install mutter libgl1-mesa-dri libadwaita-1-0 libgnome-bg-4-2 libgnome-desktop-4-2
# The back end is only unpacked: installed, it would be started on other desktops too, and stall their portal.
if [[ ! -e $MCPKIT_E2E_DIR/portal-gnome/usr ]]; then
	mkdir -p "$MCPKIT_E2E_DIR/portal-gnome"
	(cd "$MCPKIT_E2E_DIR/portal-gnome" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download xdg-desktop-portal-gnome && dpkg-deb -x ./*.deb . && rm ./*.deb)
fi
