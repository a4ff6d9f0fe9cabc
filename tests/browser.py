"""Fixtures that drive Debian's Chromium and Firefox. Import `browser` and `page` into a test
module, or its conftest. A test runs in Chromium, and with `@in_both_browsers` in Firefox too."""

import os
import re
import shutil
import socket
from contextlib import ExitStack

import pytest

in_both_browsers = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)

# A pattern, since a function would hold up every request while the test is outside Playwright.
_OUTSIDE = re.compile(r"^(?!file:|data:|blob:|about:|http://127\.0\.0\.1:)")
_FIREFOX_SERVICES = (
    "app.normandy.enabled",
    "app.update.auto",
    "browser.region.update.enabled",
    "browser.topsites.contile.enabled",
    "dom.push.connection.enabled",
    "extensions.blocklist.enabled",
    "extensions.systemAddon.update.enabled",
    "media.gmp-manager.updateEnabled",
    "network.captive-portal-service.enabled",
    "network.connectivity-service.enabled",
    "network.prefetch-next",
    "network.proxy.allow_bypass",
    "network.proxy.failover_direct",
    "toolkit.telemetry.enabled",
)


def _firefox_preferences(dead_port):
    """Its own services are off. Whatever else is not for loopback goes to a proxy that refuses."""
    return dict.fromkeys(_FIREFOX_SERVICES, False) | {
        "browser.region.network.url": "",
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.proxy.type": 1,
        "network.proxy.socks": "127.0.0.1",
        "network.proxy.socks_port": dead_port,
        "network.proxy.socks_remote_dns": True,
        "network.proxy.socks5_remote_dns": True,
        # Fewer processes start sooner.
        "fission.autostart": False,
        "dom.ipc.processPrelaunch.enabled": False,
    }


@pytest.fixture(scope="module")
def browser():
    """Gives the browser of a name, which starts when it is first asked for."""
    api, started = pytest.importorskip("playwright.sync_api"), {}

    def launch(name):
        programs = ["chromium"] if name == "chromium" else ["firefox-esr", "firefox"]
        if not (program := next(filter(None, map(shutil.which, programs)), None)):
            pytest.skip(f"needs {programs[0]} on PATH")
        if name == "chromium":
            return playwright.chromium.launch(executable_path=program)
        dead_end = stack.enter_context(socket.socket())
        dead_end.bind(("127.0.0.1", 0))  # It never listens.
        return playwright.firefox.launch(
            channel="moz-firefox",  # an unpatched Firefox, over WebDriver BiDi
            executable_path=program,
            firefox_user_prefs=_firefox_preferences(dead_end.getsockname()[1]),
            env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},  # or it keeps their server
        )

    def named(name):
        if name not in started:
            started[name] = launch(name)
            stack.callback(started[name].close)
        return started[name]

    with api.sync_playwright() as playwright, ExitStack() as stack:
        yield named


@pytest.fixture
def page(browser, request):
    """A tab of 1280 by 720. A console error fails the test, and so does a request for anything
    but a file or loopback, which is not sent. `page.problems` lists them so far."""
    name = getattr(request, "param", "chromium")
    context = browser(name).new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(60_000)
    tab = context.new_page()
    tab.problems = problems = []

    def note(request):
        if _OUTSIDE.match(request.url):
            problems.append(f"outside request: {request.url}")

    def note_error(message):
        if message.type == "error":
            problems.append(f"{message.text} in {message.location['url']}")

    context.on("request", note)
    if name == "chromium":  # Firefox has its proxy.
        context.route(_OUTSIDE, lambda route: route.abort())
    tab.on("console", note_error)
    tab.on("pageerror", lambda error: problems.append(f"{error}\n{error.stack}"))
    yield tab
    context.close()
    assert not problems, problems
