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

CONFIG: dict[str, Any] = {
    "homeassistant": {},
    "http": None,
    "api": {},
    "websocket_api": {},
    "config": {},
    "recorder": {"commit_interval": 0},
    "history": {},
    "group": {
        "entrance": {
            "name": "Entrance",
            "entities": ["light.ceiling_lights", "lock.front_door"],
        }
    },
    "demo": {},
    "light": [
        {
            "platform": "group",
            "name": "Pair",
            "entities": ["light.bed_light", "light.ceiling_lights"],
        }
    ],
    "input_text": {"note": {"name": "Note", "max": 20}},
    "input_datetime": {"wake": {"name": "Wake", "has_time": True}},
    "scene": [{"name": "Reading", "entities": {"light.bed_light": "on"}}],
    "script": {
        "bedtime": {
            "alias": "Bedtime",
            "sequence": [
                {"action": "light.turn_off", "target": {"entity_id": "light.bed_light"}}
            ],
        }
    },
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
    await async_process_ha_core_config(hass, {"time_zone": "UTC"})
    async_initialize_recorder(hass)
    for name in CONFIG:
        if not await async_setup_component(hass, name, config):
            sys.exit(f"cannot set up {name}")
    if not (folder / "tokens.json").exists():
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
