# shellcheck shell=bash
# Wine 10, for the Windows builds. Debian 12's own Wine lacks a DLL that Go needs.
apt_install patchelf xvfb xdotool
debian_unpack trixie wine wine wine64
# Node for Windows, whose npx.cmd starts most servers there.
conda_env node-windows --platform win-64 --no-deps nodejs=22

wine=$MCPKIT_E2E_DIR/wine
if [[ ! -e $wine/.ready ]]; then
	libs=$wine/usr/lib/x86_64-linux-gnu
	# Wine starts these two itself, so a wrapper could not give them their loader.
	for program in wine64 wineserver64; do
		patchelf --set-interpreter "$libs/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$libs" "$wine/usr/lib/wine/$program"
	done
	ln -sf wineserver64 "$wine/usr/lib/wine/wineserver"
	ln -sfn . "$wine/usr/share/wine/wine"
	# The package's install script would add zlib, with the mark by which Wine knows its own DLLs.
	zlib=$libs/wine/x86_64-windows/zlib1.dll
	cp "$wine/usr/x86_64-w64-mingw32/lib/zlib1.dll" "$zlib"
	printf 'Wine builtin DLL' | dd of="$zlib" bs=32 seek=2 conv=notrunc,sync status=none
	touch "$wine/.ready"
fi
