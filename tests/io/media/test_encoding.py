from urllib.request import urlopen

from tests.pictures import in_speculum
from umbo.io.media.encoding import as_jpeg, data_url


def test_a_data_url_gives_the_jpeg_back():
    jpeg = as_jpeg(in_speculum())
    with urlopen(data_url(jpeg)) as opened:
        assert (opened.headers.get_content_type(), opened.read()) == ("image/jpeg", jpeg)
