# Godot 3: the headless engine, and the one with a window for screenshots.
apt_install godot3-server godot3-runner xvfb libgl1-mesa-dri python3
expose /usr/bin/python3

# Godot 4 is only in Debian unstable, so its version cannot be pinned.
debian_unpack sid godot4 godot
godot4=$MCPKIT_E2E_DIR/godot4
libs=$godot4/usr/lib/$(uname -m)-linux-gnu
printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' \
	"$(echo "$libs"/ld-linux*)" "$libs:$libs/pulseaudio" "$godot4/usr/bin/godot" >"$godot4/run"
chmod +x "$godot4/run"
expose "$godot4/run" godot4
