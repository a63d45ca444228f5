"""Run Home Assistant with its demo devices: launch.py CONFIG_DIR PORT.

The `hass` command would also load the frontend, analytics and discovery. On
first start this writes CONFIG_DIR/tokens.json; later starts keep the tokens.
"""

import asyncio
import json
import logging
import signal
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

from homeassistant.auth.const import GROUP_ID_ADMIN, GROUP_ID_USER
from homeassistant.auth.models import TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN
from homeassistant.bootstrap import async_load_base_functionality
from homeassistant.config_entries import ConfigEntries
from homeassistant.core import HomeAssistant
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers.recorder import async_initialize_recorder
from homeassistant.loader import async_get_custom_components
from homeassistant.loader import async_setup as setup_loader
from homeassistant.setup import async_setup_component


def act(action: str, entity_id: str) -> dict[str, Any]:
    """Return one step of a script or an automation."""
    return {"action": action, "target": {"entity_id": entity_id}}


def group(name: str, *members: str) -> list[dict[str, Any]]:
    """Return the platform entry for a group within one domain."""
    return [{"platform": "group", "name": name, "entities": list(members)}]


def relay(name: str) -> dict[str, Any]:
    """Return a template for a device that can only be on or off."""
    helper = f"input_boolean.{name}_relay"
    return {
        "name": name.title(),
        "unique_id": name,
        "state": f"{{{{ is_state('{helper}', 'on') }}}}",
        "turn_on": [act("input_boolean.turn_on", helper)],
        "turn_off": [act("input_boolean.turn_off", helper)],
    }


SCRIPTS: dict[str, Any] = {
    "bedtime": {
        "alias": "Bedtime",
        "sequence": [act("light.turn_off", "light.bed_light")],
    },
    "let_in": {"alias": "Let In", "sequence": [act("lock.unlock", "lock.front_door")]},
    "broken": {"alias": "Broken", "sequence": [act("lock.open", "lock.front_door")]},
    "slow": {"alias": "Slow", "sequence": [{"delay": 60}]},
    "brew": {
        "alias": "Brew",
        "description": "Makes tea",
        "fields": {
            "cups": {"required": True, "selector": {"number": {"min": 1, "max": 6}}},
            "tea": {"selector": {"select": {"options": ["green", "black"]}}},
        },
        "sequence": [
            {"variables": {"made": {"cups": "{{ cups }}"}}},
            {"stop": "done", "response_variable": "made"},
        ],
    },
}

CONFIG: dict[str, Any] = {
    "homeassistant": {},
    "http": None,
    "auth": {},
    "api": {},
    "websocket_api": {},
    "config": {},
    "recorder": {"commit_interval": 0},
    "history": {},
    "logbook": {},
    "energy": {},
    "media_source": {},
    "group": {
        "entrance": {
            "name": "Entrance",
            "entities": ["light.ceiling_lights", "lock.front_door"],
        }
    },
    # The demo would add the first of these by itself, if there were none.
    "input_boolean": {"notify": {}, "buzzer_relay": {}, "bulb_relay": {}},
    "demo": {},
    "light": group("Pair", "light.bed_light", "light.ceiling_lights"),
    "media_player": group("Speakers", "media_player.walkman", "media_player.kitchen"),
    "input_text": {"note": {"name": "Note", "max": 20}},
    "input_datetime": {"wake": {"name": "Wake", "has_time": True}},
    "timer": {"tea": {"name": "Tea", "duration": "00:05:00"}},
    "counter": {"visits": {"name": "Visits", "minimum": 0, "maximum": 9, "step": 2}},
    "scene": [{"name": "Reading", "entities": {"light.bed_light": "on"}}],
    "script": SCRIPTS,
    "template": [{"switch": [relay("buzzer")], "light": [relay("bulb")]}],
    "automation": [
        {
            "id": "welcome",
            "alias": "Welcome",
            "triggers": [
                {"trigger": "state", "entity_id": "input_boolean.notify", "to": "on"}
            ],
            "actions": [act("light.turn_on", "light.bulb")],
        }
    ],
}

# Integrations that are set up through their dialogs, with the answers.
ENTRIES: dict[str, dict[str, Any]] = {
    "shopping_list": {},
    "local_todo": {"todo_list_name": "Chores"},
    "local_calendar": {"calendar_name": "Family"},
    "switch_as_x": {"entity_id": "switch.buzzer", "target_domain": "lock"},
}


def bind_loopback(folder: Path, port: int) -> None:
    """Store the address: one given in YAML reverts after five minutes."""
    stable = {
        "server_host": ["127.0.0.1"],
        "server_port": port,
        "ssl_peer_certificate_remote": False,
        "cors_allowed_origins": [],
        "login_attempts_threshold": -1,
        "ip_ban_enabled": True,
        "ssl_profile": "modern_v4",
        "use_x_frame_options": True,
        "created_at": "2026-01-01T00:00:00+00:00",
        "error": None,
        "error_message": None,
    }
    data = {"stable": stable, "pending": None, "yaml_migration_done": True}
    store = {"version": 3, "minor_version": 2, "key": "http", "data": data}
    (folder / ".storage").mkdir(exist_ok=True)
    (folder / ".storage" / "http").write_text(json.dumps(store))


async def write_tokens(hass: HomeAssistant, path: Path) -> None:
    """Create an administrator and two ordinary users, each with a token."""
    tokens = {}
    users = {"admin": GROUP_ID_ADMIN, "user": GROUP_ID_USER, "guest": GROUP_ID_USER}
    for name, group in users.items():
        user = await hass.auth.async_create_user(name, group_ids=[group])
        refresh = await hass.auth.async_create_refresh_token(
            user,
            client_name=name,
            token_type=TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN,
            access_token_expiration=timedelta(days=1),
        )
        tokens[name] = hass.auth.async_create_access_token(refresh)
    path.write_text(json.dumps(tokens))


async def add_entries(hass: HomeAssistant) -> None:
    """Answer the dialog of each integration in ENTRIES."""
    flows = hass.config_entries.flow
    for domain, answers in ENTRIES.items():
        form = await flows.async_init(domain, context={"source": "user"})
        result = await flows.async_configure(form["flow_id"], answers)
        if result["type"] != "create_entry":
            sys.exit(f"cannot add {domain}: {result}")


async def main(folder: Path, port: int) -> None:
    """Set up the components in CONFIG and serve until SIGTERM."""
    bind_loopback(folder, port)
    config = {name: value for name, value in CONFIG.items() if value is not None}
    hass = HomeAssistant(str(folder))
    hass.config.skip_pip = True
    setup_loader(hass)
    hass.config_entries = ConfigEntries(hass, config)
    await async_get_custom_components(hass)
    await async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {"time_zone": "America/Los_Angeles"})
    async_initialize_recorder(hass)
    hass.config.components.add("frontend")  # the logbook waits for it
    for name in CONFIG:
        if not await async_setup_component(hass, name, config):
            sys.exit(f"cannot set up {name}")
    await hass.async_block_till_done()
    if not (folder / "tokens.json").exists():
        await add_entries(hass)
        await write_tokens(hass, folder / "tokens.json")
    await hass.async_block_till_done()

    stop = asyncio.Event()
    hass.loop.add_signal_handler(signal.SIGTERM, stop.set)
    await hass.async_start()
    print("serving", flush=True)
    await stop.wait()
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    # These miss native programs that no test needs.
    for noisy in ("haffmpeg", "homeassistant.components.camera.img_util"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2])))
