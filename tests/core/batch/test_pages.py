import re
from contextlib import closing

from umbo.core.batch.log import Log, LoggedReading
from umbo.core.batch.pages import write_pages


def reading(number, status):
    known = {"ear_id": str(number), "fingerprint": "", "picture": "best-frames/a.jpg"}
    return LoggedReading(source=f"ear{number}.jpg", status=status, reason="Why.", **known)


def test_every_ear_is_on_a_short_page_of_each_series_and_every_link_leads_somewhere(tmp_path):
    (tmp_path / "best-frames").mkdir()
    for name in ("best-frames/a.jpg", "readings.csv"):
        (tmp_path / name).touch()
    with closing(Log(tmp_path / "readings.jsonl")) as log:
        for number in range(650):
            log.append(reading(number, "error" if number % 100 == 0 else "retake"))
        write_pages(tmp_path, log)
        pages = crawl(tmp_path / "index.html")
        assert pages.keys() == set(tmp_path.rglob("*.html"))
        assert sorted(number for ears in pages.values() for number in ears) == sorted([*range(650)] * 4)
        assert max(map(len, pages.values())) == 200
        assert pages[tmp_path / "index.html"] == list(range(200))
        assert list(range(0, 650, 100)) in pages.values()

        for number in range(0, 650, 100):
            log.append(reading(number, "retake"))
        write_pages(tmp_path, log)
        assert crawl(tmp_path / "index.html").keys() == set(tmp_path.rglob("*.html"))
        assert len(set(tmp_path.rglob("*.html"))) == len(pages) - 1


def crawl(first):
    """The ears on each page that links lead to."""
    pages, waiting = {}, {first}
    while waiting:
        page = waiting.pop()
        text = page.read_text(encoding="utf-8")
        pages[page] = list(map(int, re.findall(r">ear(\d+)\.jpg<", text)))
        linked = {(page.parent / link).resolve() for link in re.findall(r'(?:href|src)="([^"]+)"', text)}
        assert all(path.is_file() for path in linked)
        waiting |= {path for path in linked if path.suffix == ".html"} - pages.keys()
    return pages
