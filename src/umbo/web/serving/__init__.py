"""Run the app behind its access control, on this machine and optionally on the local network.

A whole server on a free loopback port, for a test. It accepts connections as soon as the block is entered:

    with serving(create_app(data), data) as server:
        page.goto(server.link)                      # or httpx2.Client(follow_redirects=True).get(server.link)
        page.goto(f"{server.url}/patients")         # server.url is "http://127.0.0.1:PORT"

Pass `port=server.port` to start it again in the same place; signed-in clients stay signed in. The content security
policy forbids inline scripts, `style` attributes and eval, and so Playwright's `wait_for_function("a string")` unless
the string is an arrow function.

To test pairing without leaving loopback, pass `network=["127.0.0.2"]` to `serving`.
"""

from umbo.web.serving.addresses import local_addresses
from umbo.web.serving.network import Pairing, pairing_for
from umbo.web.serving.server import Server, private_logs, serving

__all__ = ["Pairing", "Server", "local_addresses", "pairing_for", "private_logs", "serving"]
