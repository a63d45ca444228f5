package upstream

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// inherited is what a child gets of the hub's environment: what says where
// things are on this machine and its network, and nothing that holds a secret.
var inherited = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR LANG LANGUAGE
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY
	SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA NPM_CONFIG_CAFILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	AWS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT UV_NATIVE_TLS UV_SYSTEM_CERTS DENO_CERT DENO_TLS_CA_STORE
	DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS BROWSER PLAYWRIGHT_BROWSERS_PATH PUPPETEER_CACHE_DIR PUPPETEER_EXECUTABLE_PATH CHROME_PATH
	DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS_VERIFY CONTAINER_HOST
	JAVA_HOME ANDROID_HOME DOTNET_ROOT GOROOT GOPATH GOPROXY CARGO_HOME RUSTUP_HOME VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONUTF8 LD_LIBRARY_PATH
	NVM_DIR NVM_HOME NVM_SYMLINK VOLTA_HOME PNPM_HOME BUN_INSTALL ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
	NPM_CONFIG_REGISTRY NPM_CONFIG_PREFIX NPM_CONFIG_CACHE PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX UV_CACHE_DIR UV_TOOL_DIR UV_PYTHON_INSTALL_DIR
	ALLUSERSPROFILE APPDATA COMMONPROGRAMFILES COMPUTERNAME COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA NUMBER_OF_PROCESSORS OS PATHEXT PROCESSOR_ARCHITECTURE
	PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PSMODULEPATH SYSTEMDRIVE SYSTEMROOT TEMP TMP USERDOMAIN USERNAME USERPROFILE WINDIR`)

var (
	inheritedFamily = regexp.MustCompile(`^(LC_(ALL|CTYPE|COLLATE|MESSAGES|MONETARY|NUMERIC|TIME)|XDG_\w+_(HOME|DIRS?|DESKTOP|TYPE))$`)
	// credentials matches the user and password of an address, which for a proxy needs no scheme.
	credentials = regexp.MustCompile(`(https?://|socks\w*://)[^/,|\s]*@|^[^/@\s]+:[^/@\s]*@`)
)

// childEnv returns a child's environment, given its own variables, and the
// names of those that it gets without their credentials.
func childEnv(own map[string]string) (env, stripped []string) {
	overridden := map[string]bool{}
	for name := range own {
		overridden[strings.ToUpper(name)] = true // or http_proxy would win over the entry's HTTP_PROXY
	}
	for _, v := range os.Environ() {
		name, value, _ := strings.Cut(v, "=")
		upper := strings.ToUpper(name)
		isAddress := strings.Contains(upper, "PROXY") || strings.Contains(value, "://")
		if !slices.Contains(inherited, upper) && !inheritedFamily.MatchString(upper) || isAddress && overridden[upper] {
			continue
		}
		if isAddress && credentials.MatchString(value) {
			value, stripped = credentials.ReplaceAllString(value, "$1"), append(stripped, name)
		}
		env = append(env, name+"="+value)
	}
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env, stripped
}
