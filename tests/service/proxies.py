"""What stands between the service and its callers or dependencies in a real deployment."""

import os
import re
import socket
import socketserver
import threading
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.service_servers import LOOPBACK, Listener, find_program, free_ports

_NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        listen {address};
        {locations}
    }}
}}
"""

_PGBOUNCER = """
[databases]
* = host={host} port={server} user=nocurl
[pgbouncer]
listen_addr = {host}
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
"""


def documented_recipe(service_url, host):
    manual = Path(__file__).parents[2] / "docs" / "deployment.md"
    (recipe,) = re.findall(r"```nginx\n(.*?)```", manual.read_text(encoding="utf-8"), re.DOTALL)
    return recipe.replace("http://127.0.0.1:8000", service_url).replace("$http_host", host)


class Nginx(Listener):
    def __init__(self, folder, locations):
        (self.port,) = free_ports(1)
        self.url = f"http://{LOOPBACK}:{self.port}"
        config = folder / "nginx.conf"
        config.write_text(_NGINX.format(address=f"{LOOPBACK}:{self.port}", locations=locations))
        command = [find_program("nginx"), "-p", folder, "-c", config, "-e", "stderr"]
        super().__init__(command, folder / "nginx.log")


class PgBouncer(Listener):
    def __init__(self, folder, postgresql):
        (self.port,) = free_ports(1)
        config = folder / "pgbouncer.ini"
        config.write_text(_PGBOUNCER.format(host=LOOPBACK, server=postgresql.port, port=self.port))
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        super().__init__([find_program("pgbouncer"), *user, config], folder / "pgbouncer.log")


class SlowLink(socketserver.ThreadingTCPServer):
    """Passes connections on to a port. All that they send shares one rate."""

    daemon_threads = True

    def __init__(self, port, bytes_a_second):
        turn = threading.Lock()

        def carry(source, target, is_slow):
            with suppress(OSError):
                while data := source.recv(2**15):
                    if is_slow:
                        with turn:
                            time.sleep(len(data) / bytes_a_second)
                        time.sleep(1e-4)  # Lets another connection have the next turn.
                    target.sendall(data)
                target.shutdown(socket.SHUT_WR)

        def relay(near, *_):
            with socket.create_connection((LOOPBACK, port)) as far:
                threading.Thread(target=carry, args=(near, far, True), daemon=True).start()
                carry(far, near, False)

        super().__init__((LOOPBACK, 0), relay)
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
