"""Send DICOM files to a new Orthanc, and print what it made of each.

Orthanc 1.10 listens on every interface, so this is run by `unshare`, where loopback is the only one.
"""

import json
import subprocess
import sys
from pathlib import Path

import httpx2

OPTIONS = {"RemoteAccessAllowed": False, "DicomServerEnabled": False, "WebDavEnabled": False, "DefaultEncoding": "Utf8"}


def filed(client, file):
    answer = client.post("/instances", content=file.read_bytes()).json()
    file.with_suffix(".png").write_bytes(client.get(f"/instances/{answer['ID']}/preview").content)
    study = client.get(f"/studies/{answer['ParentStudy']}").json()
    return {"Status": answer["Status"]} | study["MainDicomTags"] | study["PatientMainDicomTags"]


if __name__ == "__main__":
    program, *files = sys.argv[1:]
    assert "inet" not in subprocess.check_output(["ip", "address"], text=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    Path("orthanc.json").write_text(json.dumps(OPTIONS), "utf-8")
    with subprocess.Popen([program, "orthanc.json"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("Orthanc has started" in line for line in server.stderr)
            with httpx2.Client(base_url="http://127.0.0.1:8042", trust_env=False) as client:
                print(json.dumps([filed(client, Path(file)) for file in files]))
        finally:
            server.kill()
