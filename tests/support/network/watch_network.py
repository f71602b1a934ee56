"""Inside a network namespace: run a command behind a mock proxy, and write down its requests and listeners."""

import json
import os
import re
import socketserver
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

requests, listeners = [], set()


class Proxy(socketserver.StreamRequestHandler):
    def handle(self):
        requests.append(self.rfile.readline().decode().strip())
        self.wfile.write(b"HTTP/1.0 404 Not Found\r\n\r\n")


server = socketserver.TCPServer(("127.0.0.1", 0), Proxy)
threading.Thread(target=server.serve_forever, daemon=True).start()
home = Path("home").resolve()
home.mkdir()
env = {name: value for name, value in os.environ.items() if not re.match("RAY_[A-Z]|AWS_|.*(?i:proxy)", name)}
env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{server.server_address[1]}")
env |= {"NO_PROXY": "127.0.0.1,localhost", "HOME": str(home)}
subprocess.run([sys.executable, "-c", "import requests; requests.get('http://mock.invalid/')"], env=env, check=True)
launch = subprocess.Popen(sys.argv[1:], env=env)
while launch.poll() is None:
    listeners |= {each.laddr.ip for each in psutil.net_connections("tcp") if each.status == "LISTEN"}
    time.sleep(0.5)
ray_files = [path.name for path in home.iterdir() if "ray" in path.name]
seen = {"status": launch.returncode, "requests": requests, "listeners": [*listeners], "home": ray_files}
Path("network.json").write_text(json.dumps(seen))
