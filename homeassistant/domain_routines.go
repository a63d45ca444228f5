package homeassistant

import "errors"

// Scenes, automations, updates and messages.

func init() {
	define("scene", domain{kinds: "场景", exposed: always, apart: true, actions: []action{
		{name: "activate", service: "turn_on", params: []param{fade}, marker: state, note: "activated; its devices were not checked"},
	}})

	define("automation", domain{kinds: "routine 自动化", states: onOff, toggle: flipsPower, guarded: always, definition: "automation/config", actions: []action{
		turnOn,
		turnOff.with(flag("stop_actions", "").optional(0)),
		{name: "trigger", aliases: []string{"run"}, params: []param{flag("skip_condition", "").optional(0)}, slow: true,
			marker: "last_triggered", note: "it was set off; what it did was not checked"},
	}})

	define("update", domain{kinds: "firmware upgrade 更新 固件", states: onOff, guarded: always, actions: []action{
		{name: "install", feature: 1, admin: true, slow: true, adjust: adjustInstall, params: []param{freeText("version").optional(2), flag("backup", "").optional(8)}},
		{name: "skip", admin: true, adjust: adjustSkip},
		{name: "clear_skipped", admin: true, adjust: expect("skipped_version", equals(nil))},
	}})

	define("notify", domain{kinds: "notification message 通知", prose: true, actions: []action{
		{name: "send_message", aliases: []string{"send"}, params: []param{freeText("message"), freeText("title").optional(1)},
			marker: state, note: "sent; its delivery was not checked"},
	}})
	define("persistent_notification", domain{prose: true})
}

func adjustInstall(p *plan) error {
	version, chosen := p.data["version"]
	if !chosen {
		version = p.before.attrs["latest_version"]
	}
	if version == nil {
		return errors.New("it knows of no version to install")
	}
	p.goal["installed_version"] = equals(version)
	p.held = !chosen && p.reachedBy(p.before) // Home Assistant would call that an error
	return nil
}

func adjustSkip(p *plan) error {
	latest := p.before.text("latest_version")
	if latest == "" || latest == p.before.text("installed_version") {
		return errors.New("it has no update to skip")
	}
	p.goal["skipped_version"] = equals(latest)
	return nil
}
