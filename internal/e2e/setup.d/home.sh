# shellcheck shell=bash
# Home Assistant, with the requirements of the integrations that
# home/testdata/launch.py loads, and the tools for a network namespace.
apt_install iproute2 util-linux
conda_env home python=3.14

packages=(
	homeassistant==2026.12.2
	PyTurboJPEG==1.8.3 SQLAlchemy==2.1.9 av==19.0.2 fnv-hash-fast==2.0.3 gazetteer-matcher==1.1.0
	ha-ffmpeg==3.2.2 hassil==3.13.1 home-assistant-intents==2026.12.1 ifaddr==0.2.0 mutagen==1.48.1
	numpy==2.3.2 psutil-home-assistant==0.0.1 ical==14.3.1
	# Listing the services imports these. The last two are newer than Home
	# Assistant asks for, as its versions have no wheels; nothing calls them.
	aiohasupervisor==0.11.0 pymicro-vad==2.1.0 pyspeex-noise==2.0.1
)
stamp=$MCPKIT_E2E_DIR/home/.packages
if [[ $(cat "$stamp" 2>/dev/null) != "${packages[*]}" ]]; then
	"$MCPKIT_E2E_DIR/home/bin/python" -m pip install -q --no-compile --root-user-action=ignore "${packages[@]}"
	echo "${packages[*]}" >"$stamp"
fi
