"""Debian's OCI registry, on loopback."""

import base64
import json
import re
import subprocess

import httpx2
from serving import DEADLINE_SECONDS, eventually

USER, PASSWORD = "first", "open sesame"
BCRYPT_OF_PASSWORD = "$2b$04$Z4lnbu.5mQeW1kkd7uA04umQaNVCi2JQRU08WihrgJxr0j5LHuVsq"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class Registry:
    """Listens at `host` until the end of its `with` block."""

    def __init__(self, folder, *, has_password=False):
        self._storage, self._log = folder / "storage", folder / "log"
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(self._storage)}},
            "http": {"addr": "127.0.0.1:0"},
        }
        if has_password:
            users = folder / "htpasswd"
            users.write_text(f"{USER}:{BCRYPT_OF_PASSWORD}\n")
            config["auth"] = {"htpasswd": {"realm": "test", "path": str(users)}}
        (folder / "config.yml").write_text(json.dumps(config))
        with self._log.open("w") as log:
            command = ["docker-registry", "serve", folder / "config.yml"]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)

    def __enter__(self):
        try:
            self.host = eventually("the registry's address", self._host)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._process.kill()
        self._process.wait(DEADLINE_SECONDS)

    def docker_config(self, password=PASSWORD):
        """What `docker login` would write."""
        login = base64.b64encode(f"{USER}:{password}".encode()).decode()
        return json.dumps({"auths": {self.host: {"auth": login}}})

    def get(self, path):
        return self._send("GET", path, headers={"Accept": MANIFEST})

    def put_manifest(self, path, manifest):
        self._send("PUT", path, json=manifest, headers={"Content-Type": MANIFEST})

    def blob_file(self, digest):
        digits = digest.removeprefix("sha256:")
        blobs = self._storage / "docker/registry/v2/blobs/sha256"
        return blobs / digits[:2] / digits / "data"

    def _send(self, method, path, **options):
        url = f"http://{self.host}/v2/{path}"
        options |= {"trust_env": False, "timeout": DEADLINE_SECONDS}
        return httpx2.request(method, url, **options).raise_for_status()

    def _host(self):
        assert self._process.poll() is None, self._log.read_text()
        found = re.search(r'listening on (127\.0\.0\.1:\d+)"', self._log.read_text())
        return found and found[1]
