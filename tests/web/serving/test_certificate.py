import hashlib
import ssl

from umbo.web.serving.network import certificate_for


def test_it_is_kept_until_an_address_is_new_or_the_file_is_damaged(tmp_path):
    first = certificate_for(tmp_path, ["192.168.1.5", "10.0.0.2"])
    assert certificate_for(tmp_path, ["10.0.0.2"]) == first
    second = certificate_for(tmp_path, ["10.0.0.3"])
    assert second != first
    second.path.write_text("damaged")
    assert certificate_for(tmp_path, ["10.0.0.3"]) != second


def test_the_fingerprint_is_the_one_that_a_browser_shows(tmp_path):
    certificate = certificate_for(tmp_path, ["10.0.0.2"])
    der = ssl.PEM_cert_to_DER_cert(certificate.path.read_text().partition("-----BEGIN PRIVATE")[0])
    assert bytes.fromhex(certificate.fingerprint) == hashlib.sha256(der).digest()
