# Godot 3: the headless engine, and the one with a window for screenshots.
apt_install godot3-server godot3-runner xvfb libgl1-mesa-dri

# Godot 4 is only in Debian unstable, whose versions cannot be pinned, so it is
# installed on request. It is unpacked with its libraries into a folder of its
# own, and the system's packages stay as they are.
godot4=$MCPKIT_E2E_DIR/godot4
if [[ -n ${WITH_GODOT4:-} && ! -x $godot4/run ]]; then
	rm -rf "$godot4"
	mkdir -p "$godot4"/apt/{lists,cache/archives}/partial
	touch "$godot4/apt/status"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian sid main" >"$godot4/apt/sources.list"
	private=(-qq -y -o Dir::Etc::sourcelist="$godot4/apt/sources.list" -o Dir::Etc::sourceparts=-
		-o Dir::State::lists="$godot4/apt/lists" -o Dir::State::status="$godot4/apt/status" -o Dir::Cache="$godot4/apt/cache")
	apt-get "${private[@]}" update
	apt-get "${private[@]}" --download-only --no-install-recommends install godot
	for deb in "$godot4"/apt/cache/archives/*.deb; do dpkg-deb -x "$deb" "$godot4"; done
	rm -rf "$godot4/apt"
	libs=$godot4/usr/lib/$(uname -m)-linux-gnu
	printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' \
		"$(echo "$libs"/ld-linux*)" "$libs:$libs/pulseaudio" "$godot4/usr/bin/godot" >"$godot4/run"
	chmod +x "$godot4/run"
	expose "$godot4/run" godot4
fi
